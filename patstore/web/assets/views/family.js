// A family's page: its ranked motifs beside one view of them.

const PLACES = { opening: "opens phrases", ending: "ends phrases", middle: "within phrases", "whole phrase": "a whole phrase" };
const MOTIFS_AT_ONCE = 30;

function familyFacts(family) {
  const isPiece = family.piece_count === 1;
  return [
    !isPiece ? counted(family.piece_count, "song") : family.song_count > 1 ? `one piece in ${family.song_count} voices` : "one piece",
    counted(family.motif_count, "motif"),
    family.inferred && !isPiece && "grouped by similarity",
  ];
}

function motifCounts(family, motif) {
  const added = motif.is_named ? 0 : motif.occurrences.filter(({ origin }) => origin === "added").length;
  const spread = new Set(motif.occurrences.map(({ song }) => song.piece)).size;
  return [
    counted(motif.occurrences.length, "occurrence") + (added ? `, ${added} added by a mark` : ""),
    family.piece_count > 1 && `in ${spread} of ${family.piece_count} songs`,
    motif.is_named ? "a named pattern" : motif.score === null && "kept by its mark",
  ];
}

function motifFacts(family, motif) {
  const share = motif.share_elsewhere;
  return [
    ...motifCounts(family, motif),
    motif.cohesion != null && `cohesion ${motif.cohesion.toFixed(2)}`,
    family.piece_count > 1 && PLACES[motif.phrase_position],
    typeof share === "number" && (share < 0.01 ? "rare elsewhere" : `in ${Math.round(100 * share)}% of songs elsewhere`),
    motif.score !== null && `score ${motif.score.toFixed(2)}`,
  ];
}

// Where annotators disagree, each one's verdict.
function verdictOf({ verdict, verdicts }) {
  if (new Set(Object.values(verdicts)).size < 2) return verdict;
  return Object.entries(verdicts).map(([annotator, own]) => `${annotator || "unnamed"}: ${own}`).join(", ");
}

async function familyView(place) {
  const family = await currentFamily(place.family);
  const asked = place.motif !== undefined && chosenMotif(family, place.motif);
  // A motif that has gone isn't replaced by another, which a click that is on its way would then mark.
  const isGone = place.motif !== undefined && !asked;
  const chosen = asked || (isGone ? undefined : family.motifs.find(({ verdict }) => verdict !== "trivial") ?? family.motifs[0]);
  const hasMotifs = family.motifs.length > 0;
  const views = {
    ...(hasMotifs && { occurrences: ["Occurrences", occurrencesView], map: ["Map", mapView] }),
    songs: [family.piece_count === 1 ? "Score" : "Songs", songsView],
    ...(family.piece_count > 1 && { variants: ["Variants", variantsView], tree: ["Tree", treeView] }),
    ...(hasMotifs && { embedding: ["Embedding", embeddingView] }),
  };
  const view = Object.hasOwn(views, place.view) ? place.view : Object.keys(views)[0];
  const tabs = Object.entries(views).map(([name, [label]]) =>
    link(label, { family: family.family, motif: chosen?.key, view: name }, { "aria-current": name === view, "data-key": name }));
  const content = await views[view][1](family, chosen, place);
  const title = (family.piece_count === 1 && family.inferred && family.pieces[0].title) || familyName(family.family);
  const cards = paged("motifs", family.motifs, Math.max(MOTIFS_AT_ONCE, family.motifs.indexOf(chosen) + 1), (motif) =>
    motifCard(family, motif, motif === chosen, { ...place, view }));
  const nodes = [
    html("div", { class: "title" }, html("h1", {}, title), neighbourLinks(family)),
    quiet(sentence([title !== familyName(family.family) && family.family, ...familyFacts(family), family.model && `model ${family.model}`])),
    html("div", { class: `family of-${view}` },
      html("nav", { class: "ranking", "aria-label": "Motifs" }, hasMotifs ? cards : quiet("No motifs were found.")),
      html("section", {},
        html("nav", { class: "tabs", "aria-label": "Views" }, tabs),
        isGone && notice(`The motif “${withSigns(place.motif.split(" @ ")[0])}” is no longer in this list. Choose another.`),
        content)),
  ];
  return { nodes, chosen, amended: chosen && { motif: chosen.key } };
}

function neighbourLinks(family) {
  const place = index.places.get(family.family);
  const step = (other, label) => other && link(label, { family: other.family }, { "data-key": label });
  return html("nav", { "aria-label": "Families" }, step(index.families[place - 1], "← Previous"), step(index.families[place + 1], "Next →"));
}

// A motif keeps its name when its prototype is removed, so the card shows an occurrence that has those notes.
function namesake(motif) {
  const isNamesake = (occurrence) => spelled(occurrence).startsWith(motif.name.split(" …")[0]);
  const isStandIn = !motif.is_named && motif.kind === "motif" && !motif.prototype.notes && !isNamesake(motif.prototype);
  return (isStandIn && motif.occurrences.find(isNamesake)) || motif.prototype;
}

function motifCard(family, motif, isChosen, place) {
  const [shown, key] = [namesake(motif), `motif ${motif.key}`];
  const isTrivial = motif.verdict === "trivial";
  return html("article", { class: classes("card motif", isChosen && "chosen", isTrivial && "trivial"), style: colouring(motif) },
    html("header", {},
      badge(motif),
      link(withSigns(motif.name), { ...place, motif: motif.key }, { class: "heading whole", "aria-current": isChosen, "data-key": key }),
      playButton(shown.song.piece, () => notesOf(shown), `${motif.kind} ${motif.label}`, key)),
    !isTrivial && excerpt(shown, motif.colour, key, { isBrief: true, size: 0.95 }),
    quiet(
      motif.kind !== "motif" && html("span", { class: "tag kind" }, motif.kind),
      motif.verdict && html("span", { class: "tag verdict" }, verdictOf(motif)),
      sentence([...motifCounts(family, motif), moveOf(motif)])));
}

// The cards of the last drawing, so that a removed one leaves a gap and no other button comes under the pointer.
let lastListed = { visit: null, occurrences: [], removed: new Set() };

function inListedOrder(family, motif, place) {
  const inTime = (a, b) => family.pieces.indexOf(a.song.piece) - family.pieces.indexOf(b.song.piece) || notesOf(a)[0] - notesOf(b)[0];
  const byDistance = (a, b) => (b === motif.prototype) - (a === motif.prototype) || (a.distance ?? -1) - (b.distance ?? -1);
  const order = place.order ?? (family.piece_count === 1 ? "time" : "likeness");
  const present = new Map(motif.occurrences.toSorted(order === "time" ? inTime : byDistance).map((one) => [keyOf(one), one]));
  if (lastListed.visit !== visit) lastListed = { visit, occurrences: [], removed: new Set() };
  const earlier = lastListed.occurrences;
  const kept = earlier.map((one) => present.get(keyOf(one)) ?? { ...one, isRemoved: true });
  earlier.forEach((one) => present.delete(keyOf(one)));
  lastListed.occurrences = [...kept, ...present.values()];
  return [order, lastListed.occurrences];
}

function occurrencesView(family, motif, place) {
  if (!motif) return null;
  const [order, occurrences] = inListedOrder(family, motif, place);
  const isLong = new Set(notesOf(motif.prototype).map((note) => motif.prototype.song.piece.onsets[note])).size > 14;
  function card(occurrence) {
    const { origin, distance, isRemoved } = occurrence;
    const facts = [
      occurrence === motif.prototype && !motif.is_named ? "prototype" : distance !== undefined && `distance ${distance.toFixed(2)}`,
      origin === "added" && !motif.is_named && "added by a mark",
    ];
    const gap = { class: "quiet", tabindex: -1, "data-key": `remove ${keyOf(occurrence)}` };
    const actions = isRemoved ? html("span", gap, lastListed.removed.has(keyOf(occurrence)) ? "Removed" : "No longer listed") : isLive && removeButton(occurrence);
    return passageCard(occurrence, isRemoved ? TRIVIAL_COLOUR : motif.colour, { isInPiece: family.piece_count === 1, facts, actions, className: isRemoved && "removed" });
  }
  const orders = [["likeness", "Nearest to the prototype first"], ["time", family.piece_count === 1 ? "In order of time" : "By song and time"]];
  return [
    html("div", { class: "title" },
      html("div", {}, html("h2", {}, badge(motif), withSigns(motif.name)), quiet(sentence([motif.kind !== "motif" && `a ${motif.kind}`, ...motifFacts(family, motif)]))),
      isLive && html("div", { class: "actions" }, verdictButtons(motif))),
    html("div", { class: "title tools" },
      menu("Order", orders, order, (value) => (location.hash = address({ ...route(), order: value }))),
      typeof motif.motif_id === "number" && figureButtons({ motif: motif.motif_id })),
    paged("occurrences", occurrences, 60, card, { className: isLong ? "songs" : "grid" }),
  ];
}
