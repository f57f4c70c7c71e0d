// What the last retraining changed, and the way back.

let moves = { ranking: null, rows: [] };

async function loadMoves() {
  if (index.retrained && moves.ranking !== index.ranking_run) moves = { ranking: index.ranking_run, rows: await ask("moves") };
  return index.retrained ? moves.rows : [];
}

const movesSummary = (rows) =>
  rows.length ? `Retraining changed the list in ${distinct(rows.map(({ family }) => family)).length} of ${counted(index.families.length, "family", "families")}.`
    : "Retraining changed no list.";

// For a motif's card.
function moveOf(motif) {
  const move = moves.ranking === index.ranking_run && moves.rows.find((row) => row.rank !== null && row.motif_id === motif.motif_id);
  return move && (move.was === null ? "new since retraining" : `was ${move.was}`);
}

const restoreButton = () =>
  button("Restore the earlier list", () => queue.some(({ path }) => path === "restore") || (say(""), enqueue("restore", { model: index.retrained }, "Restoring the earlier list")), {
    "data-key": "restore", title: `This drops the model ${index.retrained}. Your marks stay, and you can retrain again.`,
  });

async function announceRanking({ path }) {
  lastAnnounced = null;
  if (path === "restore") return say("The earlier list is back. Your marks are kept.");
  if (!index.retrained) return say("The motifs are ranked again.");
  say(await loadMoves().then(movesSummary, () => "The motifs are ranked again."), link("See what moved", { page: "moves" }, { class: "button" }), restoreButton());
}

async function movesView() {
  const rows = await loadMoves();
  if (!index.retrained) return [html("h1", {}, "What moved"), quiet("The present list doesn't come from a retraining, so there is nothing to compare.")];
  function row({ family, name, rank, was, verdict, song_id, first_note, last_note }) {
    const change = rank === null ? "gone" : was === null ? "new" : rank < was ? "up" : "down";
    const label = withSigns(name);
    return html("tr", { class: change },
      html("td", {}, was ?? "–"), html("td", {}, rank ?? "–"), html("td", { class: "change" }, change),
      html("td", { class: "wraps" },
        rank === null ? label : link(label, { family, motif: motifKey(name, [song_id, first_note, last_note]) }), " ",
        verdict && html("span", { class: "tag" }, verdict)));
  }
  const card = ([family, own]) =>
    html("article", { class: "card moves" },
      html("h3", {}, link(familyName(family), { family })),
      html("table", {}, html("tr", {}, ["was", "now", "", "motif"].map((name) => html("th", { scope: "col" }, name))), own.map(row)));
  return [
    html("div", { class: "title" }, html("h1", {}, "What moved"), restoreButton()),
    quiet(`${movesSummary(rows)} What the model learns from your marks applies to every family, marked or not.`),
    paged("moves", [...Map.groupBy(rows, ({ family }) => family)], 60, card, { className: "grid" }),
  ];
}
