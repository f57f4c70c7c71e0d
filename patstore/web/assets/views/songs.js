// Whole songs and scores, with every motif coloured and numbered.

const soloists = new Map(); // The voice that is heard alone, by its piece's id.

function heardNotes(piece, from = -Infinity) {
  const solo = soloists.get(piece.id);
  return range(0, piece.onsets.length - 1).filter((note) => piece.onsets[note] >= from && (!solo || songOf(piece, note).id === solo));
}

function songsView(family, chosen, place) {
  const song = family.songs.get(place.song);
  const others = { family: family.family, motif: chosen?.key, view: "songs" };
  if (!song) {
    const home = index.songs.get(place.song)?.family;
    return [
      place.song !== undefined && notice(`There is no song “${place.song}” in this family.`, home && [" It is in ", link(familyName(home), { ...place, family: home, motif: undefined }), "."]),
      selectionHint(),
      paged("songs", family.pieces, 30, (piece) => scoreCard(family, piece, chosen)),
    ];
  }
  const [first, last] = (place.at ?? "").split("-").map(Number);
  const isThere = first >= 0 && first <= last && last < song.notes.length;
  const asListed = chosen?.occurrences.find((occurrence) => samePassage(occurrence.passage, [song.id, first, last]));
  return [
    place.at !== undefined && !isThere && notice(`This song has no notes ${place.at}.`),
    selectionHint(),
    scoreCard(family, song.piece, chosen, isThere && (asListed ?? { song, first, last })),
    family.pieces.length > 1 && html("p", { class: "hint" }, link(`All ${counted(family.pieces.length, "song")} of the family`, others)),
  ];
}

// A trivial motif is left out, and a section colours no notes, unless it is the chosen one.
function marksIn(family, piece, chosen, pointed) {
  const marks = family.occurrencesIn(piece)
    .filter(({ motif }) => motif === chosen || motif.verdict !== "trivial")
    .sort((a, b) => (b.motif === chosen) - (a.motif === chosen))
    .map((occurrence) => {
      const { colour, kind, label, verdict } = occurrence.motif;
      const isChosen = occurrence.motif === chosen;
      return {
        notes: notesOf(occurrence), colour, kind, isTinted: isChosen && !pointed,
        label: [kind !== "motif" && kind, label, occurrence.transformation].filter(Boolean).join(" "),
        isColoured: verdict !== "trivial" && (isChosen || kind !== "section"),
      };
    });
  return pointed ? [{ notes: notesOf(pointed), colour: pointed.motif?.colour ?? "#444", isTinted: true }, ...marks] : marks;
}

function scoreCard(family, piece, chosen, pointed) {
  const scope = `score ${piece.id}`;
  const whole = { from: 0, to: piece.barlines.length - 1, staves: [...piece.staves.keys()] };
  const score = html("div", { class: "score", role: "group", "aria-label": `The score of ${pieceName(piece)}`, "data-scope": scope });
  fitted(selectable(score, piece), (pixels) => {
    const lines = systemLines(piece, whole, marksIn(family, piece, chosen, pointed), scope, pixels, { isNumbered: true });
    const measure = pointed && writtenPlaces(piece)[notesOf(pointed)[0]].from;
    if (pointed) lines.find((line) => Number(line.dataset.to) >= measure).classList.add("pointed");
    return lines;
  });
  function hear(id) {
    soloists.set(piece.id, id);
    if (player.key === scope) player.stop();
  }
  const voices = [["", "All voices"], ...piece.songs.map((song) => [song.id, `${capitalised(voiceName(song) || "-")} alone`])];
  const info = index.songs.get(piece.songs[0].id);
  const facts = [
    piece.title && piece.id, info?.composer, info?.origin, info?.genre, counted(piece.onsets.length, "note"),
    piece.voices && "without repeat signs, ornaments or dynamics", !piece.has_rhythm && "no rhythm notated", piece.guesses.length > 0 && `${piece.guesses.join(", ")} guessed`,
  ];
  return html("article", { class: "card song", "data-piece": piece.id },
    html("header", {},
      playButton(piece, () => heardNotes(piece), pieceName(piece), scope),
      html("div", { class: "heading" }, html("h3", {}, pieceName(piece)), quiet(sentence(facts))),
      piece.songs.length > 1 && menu("Voices to hear", voices, soloists.get(piece.id), hear)),
    score);
}
