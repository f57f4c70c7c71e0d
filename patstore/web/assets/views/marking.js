// Marking, undoing and retraining, which only `patstore serve` offers.

let lastAnnounced = null;

// A mark names the notes on screen, since the warehouse may have other motifs, or edited songs, by now.
function sendMark(action, description, { motif, passage, name }) {
  const shown = motif ? distinct([motif.prototype, ...motif.occurrences]) : [];
  const involved = distinct([...shown, passage].filter(Boolean).map(({ song }) => song));
  const body = {
    action,
    family: involved[0].piece.family,
    motif: motif && { name: motif.name, pattern: motif.pattern, passages: shown.map(passageOf) },
    passage: passage && passageOf(passage),
    name: name || undefined,
    versions: Object.fromEntries(involved.map((song) => [song.id, song.version])),
  };
  announce(enqueue("mark", body, description, { motif_id: motif?.motif_id, name: passage && spelled(passage) }));
}

// A stored description gives a passage as the commands take it.
const inPagesWords = (text) =>
  withSigns(text).replace(/(Added|Removed|Marked|Accepted|Rejected) (\S.*?):\d+-\d+ \((.*?)\) (?=to|from|as)/, (whole, verb, id, place) => {
    const song = index.songs?.get(id);
    return song ? `${verb} ${song.title || song.piece_id}, ${place} ` : whole;
  });

function announce(change) {
  lastAnnounced = change;
  const { description, token, answer, body } = change;
  say(`${description}.`,
    button("Undo", () => undoMark({ description, token })),
    body.action === "new" && answer && collectLink(answer.pattern, answer.family));
}

function undoMark({ mark_id, token, description }) {
  const saved = mark_id ?? savedIds.get(token);
  lastAnnounced = null;
  say(`Undone: ${description}.`);
  if (saved || queue.some((change) => change.token === token)) enqueue("undo", { mark_id: saved }, `Undo “${description}”`, { undoes: token });
}

function retrain() {
  if (unsent().at(-1)?.path === "tune") return say("The retraining is under way.");
  say("Retraining on your marks. You can go on marking meanwhile.");
  enqueue("tune", {}, "Retraining");
}

const quoted = (motif) => `“${withSigns(motif.name)}”`;

function verdictButtons(motif) {
  function choice(verdict) {
    const isGiven = motif.verdicts[index.annotator] === verdict;
    // A double click is one verdict.
    const judge = ({ detail }) => (isGiven && detail > 1) || sendMark(verdict, `Marked ${quoted(motif)} as ${verdict}`, { motif });
    return button(capitalised(verdict), judge, { "aria-pressed": String(isGiven), "data-key": verdict });
  }
  return [choice("significant"), choice("trivial"), motif.is_named && motif.pattern ? collectLink(motif.pattern, motif.prototype.song.piece.family) : searchLink(motif.prototype)];
}

function removeButton(occurrence) {
  function remove() {
    lastListed.removed.add(keyOf(occurrence));
    sendMark("remove", `Removed ${citation(occurrence)} from ${quoted(occurrence.motif)}`, { motif: occurrence.motif, passage: occurrence });
  }
  return button("Remove", remove, {
    class: "slight", "aria-label": `Remove ${citation(occurrence)}`, "data-key": `remove ${keyOf(occurrence)}`, title: "This is no occurrence of the motif",
  });
}

// The figure of `export figure`. A report can't draw one, and names the command.
function figureButtons(subject) {
  const [[option, value]] = Object.entries(subject);
  if (!isLive) {
    const argument = /^[\w.-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
    return html("details", { class: "figure" }, html("summary", {}, "Figure for print"),
      quiet("With the warehouse, ", html("code", {}, `patstore export figure figure.pdf --${option}=${argument}`), " draws it, and so does ", html("code", {}, "patstore serve"), "."));
  }
  async function download(form) {
    say("Drawing the figure…");
    try {
      const href = URL.createObjectURL(await (await request("figure", { ...subject, form })).blob());
      html("a", { href, download: `${option}-${value}.${form}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      say("");
    } catch (error) {
      say(error.message);
    }
  }
  return html("span", { class: "figure" }, "Figure:", ["pdf", "svg", "png"].map((form) =>
    button(form.toUpperCase(), () => download(form), { class: "slight", "aria-label": `Download the figure as ${form.toUpperCase()}` })));
}

let undoneRows = []; // They keep their places, so that no other mark's button comes under the pointer.

function marksView() {
  const marks = currentMarks().reverse();
  undoneRows = undoneRows.filter((row) => row.visit === visit && !marks.some((mark) => mark.mark_id === row.mark_id && mark.token === row.token));
  for (const row of undoneRows.toSorted((a, b) => a.place - b.place)) marks.splice(row.place, 0, row);
  function row(mark, place) {
    const undo = () => (undoneRows.push({ ...mark, place, visit }), undoMark(mark));
    return html("div", { class: mark.visit ? "mark undone" : "mark" },
      html("div", { class: "heading" }, mark.description, quiet(link(familyName(mark.family), { family: mark.family }))),
      isLive && button(mark.visit ? "Undone" : "Undo", undo, { disabled: Boolean(mark.visit), "aria-label": `Undo: ${mark.description}` }));
  }
  const patterns = distinct(index.named.filter(({ belongs }) => belongs).map(({ pattern }) => pattern));
  return [
    html("h1", {}, "Marks"),
    quiet(marks.length ? "The newest come first. Each is saved in the warehouse as annotations."
      : "None yet. Open a family, mark its motifs as significant or trivial, and then retrain."),
    patterns.length > 0 && html("p", { class: "actions" }, "Named patterns:", patterns.map((pattern) => link(pattern, { page: "collect", pattern }, { class: "button" }))),
    marks.length > 0 && html("div", { class: "card" }, paged("marks", marks, 100, row)),
  ];
}
