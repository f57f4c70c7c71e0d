// Selecting notes of one voice in a score: to play from there or, under `patstore serve`, to mark them.

// `anchor` and `cursor` count the song's notes. `scope` is its score's.
let selection = null;
const patternName = html("input", { placeholder: "Name (optional)", "aria-label": "The new pattern's name", maxlength: 200, "data-key": "name" });

const selectedPassage = ({ song, anchor, cursor }) => ({ song, first: Math.min(anchor, cursor), last: Math.max(anchor, cursor) });

const selectionHint = () =>
  html("p", { class: "quiet hint" }, isLive
    ? "Click a note to play from there, or a first and a last note to mark a passage. The arrow keys and Shift do the same."
    : "Click a note to play from there.");

function select(chosen) {
  selection = chosen;
  if (!chosen) patternName.value = "";
  showSelection();
}

function paintSelection(within, piece, scope) {
  const notes = new Set(selection && selection.scope === scope && selection.song.piece === piece ? notesOf(selectedPassage(selection)) : []);
  for (const node of all("[data-note]", within)) node.classList.toggle("selected", notes.has(Number(node.dataset.note)));
}

function showSelection() {
  if (selection && !all("div.score").some((score) => score.piece === selection.song.piece)) selection = null;
  for (const score of all("div.score")) paintSelection(score, score.piece, score.dataset.scope);
  if (!selection) return refill(byId("selection"));
  const { song, scope } = selection;
  const [passage, motif] = [selectedPassage(selection), lastChosen];
  const length = passage.last - passage.first + 1;
  const onset = song.piece.onsets[song.notes[passage.first]];
  const done = () => (select(null), all("div.score").find((score) => score.dataset.scope === scope)?.focus({ preventScroll: true }));
  function name(event) {
    event.preventDefault();
    const given = patternName.value.trim();
    const isTaken = given && [...judgedKin(given).values()].some(({ belongs }) => belongs);
    const join = () => (sendMark("accept", `Accepted ${citation(passage)} as “${given}”`, { passage, name: given }), done());
    if (isTaken) return say(`There is already a pattern “${given}”. Choose another name, or`, button("add these notes to it", join));
    sendMark("new", `Marked ${citation(passage)} as a new pattern${given && `, “${given}”`}`, { passage, name: given });
    done();
  }
  const add = () => (sendMark("add", `Added ${citation(passage)} to ${quoted(motif)}`, { motif, passage }), done());
  const canMark = isLive && length > 1;
  refill(byId("selection"), html("form", { class: "actions", onsubmit: name },
    length > 1 && playButton(song.piece, () => notesOf(passage), "the selection", "selection", scope),
    html("span", { role: "status" }, sentence([length > 1 && counted(length, "note"), voiceName(song), placeOf(passage)]), isLive && length === 1 && ". Now choose the last note."),
    button("Play from here", () => play(song.piece, heardNotes(song.piece, onset), scope)),
    canMark && [
      patternName,
      html("button", { class: "primary", "data-key": "new" }, "Mark as a new pattern"),
      motif && button(["Add to ", badge(motif), " ", withSigns(motif.name)], add, { class: "target", "data-key": "add" }),
      searchLink(passage),
    ],
    button("Cancel", done, { class: "slight" })));
}

// The note of a melody that stands for any note: itself, or the top of its chord.
function inMelody(piece, note) {
  const song = songOf(piece, note);
  return [song, indexInSong(piece, note) ?? Math.max(0, song.notes.findLastIndex((own) => piece.onsets[own] <= piece.onsets[note] + 0.001))];
}

function selectable(score, piece) {
  const { scope } = score.dataset;
  const current = () => (selection?.scope === scope ? selection : null);
  function onclick(event) {
    const earlier = current();
    const extends_ = earlier && (earlier.anchor === earlier.cursor || event.shiftKey);
    // The nearest head in the line, since a head is a small target. The voice of the first note is a little nearer.
    function away(node) {
      const { x, y, width, height } = node.querySelector(".notehead").getBoundingClientRect();
      const isOther = extends_ && songOf(piece, node.dataset.note) !== earlier.song;
      return Math.hypot(x + width / 2 - event.clientX, (y + height / 2 - event.clientY) * (piece.voices ? 0.7 : 0.1)) + 4 * Boolean(isOther);
    }
    const heads = all("[data-note]", event.target.closest(".line") ?? html("div"));
    if (!heads.length) return;
    const distances = heads.map(away);
    const [song, cursor] = inMelody(piece, Number(heads[distances.indexOf(least(distances))].dataset.note));
    if (isLive && extends_ && song !== earlier.song) say(`That note is in ${voiceName(song)}. A passage lies in one voice, so the selection starts again there.`);
    select({ scope, song, anchor: extends_ && song === earlier.song ? earlier.anchor : cursor, cursor });
  }
  function onkeydown(event) {
    const step = { ArrowRight: 1, ArrowLeft: -1, Home: -Infinity, End: Infinity }[event.key];
    const turn = piece.songs.length > 1 && current() && { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && !turn) return;
    event.preventDefault();
    let { song, anchor, cursor } = current() ?? { song: piece.songs[0], anchor: 0, cursor: -1 };
    if (turn) {
      const onset = piece.onsets[song.notes[cursor]];
      song = piece.songs[clamp(piece.songs.indexOf(song) + turn, 0, piece.songs.length - 1)];
      cursor = song.notes.findLastIndex((note) => piece.onsets[note] <= onset);
    }
    cursor = clamp(cursor + (step ?? 0), 0, song.notes.length - 1);
    select({ scope, song, anchor: event.shiftKey && step ? anchor : cursor, cursor });
    lineOf(score, piece, song.notes[cursor]).scrollIntoView({ block: "nearest" });
  }
  return Object.assign(fill(score, { tabindex: 0, "data-key": scope, onclick, onkeydown }, []), { piece });
}
