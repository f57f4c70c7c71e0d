// A family's motifs as they stand with the marks that are still on their way, and how an address names one.

const TRIVIAL_COLOUR = "#77736a";
const passageOf = ({ song, first, last }) => [song.id, first, last];
const keyOf = ({ song, first, last }) => `${song.id}:${first}-${last}`;
const samePassage = (one, other) => one.every((part, place) => part === other[place]);

// A rank would soon be another motif's, so an address has the name and the prototype.
const motifKey = (name, [song, first, last]) => `${name} @ ${song}:${first}-${last}`;

function waitingMarks() {
  const isUndone = ({ token, answer }) =>
    queue.some(({ path, undoes, body }) => path === "undo" && (undoes === token || (answer && body.mark_id === answer.mark_id)));
  return queue.filter((change) => change.path === "mark" && !isUndone(change));
}

// The marks that are in effect, the oldest first.
function currentMarks() {
  const undone = queue.filter(({ path }) => path === "undo").map(({ body }) => body.mark_id);
  const isStored = ({ answer }) => index.marks.some(({ mark_id }) => mark_id === answer?.mark_id);
  const waiting = waitingMarks().filter((change) => !isStored(change));
  return [
    ...index.marks.filter(({ mark_id }) => !undone.includes(mark_id)).map((mark) => ({ ...mark, description: inPagesWords(mark.description) })),
    ...waiting.map(({ description, token, body }) => ({ description, token, action: body.action, family: body.family })),
  ];
}

function applyMark(motifs, { body, motif_id, token, answer, name }) {
  const { action, passage } = body;
  const pattern = answer?.pattern ?? body.motif?.pattern ?? body.name;
  const has = (motif) => motif.occurrences.some((occurrence) => samePassage(occurrence.passage, passage));
  let motif = motifs.find((one) => one.motif_id === motif_id) ?? motifs.find((one) => pattern && one.pattern === pattern);
  if (action === "remove" || action === "reject") {
    for (const one of motifs.filter((each) => each === motif || (action === "remove" && !each.pattern))) {
      one.occurrences = one.occurrences.filter((occurrence) => !samePassage(occurrence.passage, passage));
    }
    return;
  }
  if (!motif && !body.motif) {
    motif = { motif_id: token, name: pattern ?? name, kind: "motif", score: null, is_named: true, verdicts: {}, occurrences: [] };
    motifs.splice(motifs.findLastIndex(({ kind }) => kind !== "section") + 1, 0, motif);
  }
  if (!motif) return;
  motif.pattern ??= answer?.pattern;
  motif.verdicts[index.annotator] = passage ? motif.verdicts[index.annotator] ?? "significant" : action;
  if (passage && !has(motif)) motif.occurrences.push({ passage, origin: "added" });
}

// Links each occurrence to its motif and song, and each piece to its occurrences.
async function currentFamily(name) {
  const stored = await loadFamily(name);
  let motifs = structuredClone(stored.motifs);
  for (const change of waitingMarks()) if (change.body.family === name) applyMark(motifs, change);
  motifs = motifs.filter((motif) => motif.occurrences.length);
  motifs.forEach((motif, place) => {
    const verdicts = Object.values(motif.verdicts);
    motif.verdict = verdicts.includes("significant") ? "significant" : verdicts[0];
    motif.label = String(place + 1);
    motif.colour = motif.verdict === "trivial" ? TRIVIAL_COLOUR : COLOURS[place % COLOURS.length];
    for (const occurrence of motif.occurrences) {
      const [id, first, last] = occurrence.passage;
      Object.assign(occurrence, { motif, song: stored.songs.get(id), first, last });
    }
    const nearest = motif.occurrences.toSorted((a, b) => (a.distance ?? Infinity) - (b.distance ?? Infinity));
    motif.prototype = motif.occurrences.find((occurrence) => occurrence.prototype) ?? nearest[0];
    motif.key = motifKey(motif.name, motif.prototype.passage);
  });
  const occurrences = Map.groupBy(motifs.flatMap((motif) => motif.occurrences), ({ song }) => song.piece);
  const listed = index.families[index.places.get(name)];
  return { ...listed, ...stored, motifs, motif_count: motifs.length, occurrencesIn: (piece) => occurrences.get(piece) ?? [] };
}

let lastChosen = null;

// The motif that an address names, or the one that has become of it. A bare number is a rank.
function chosenMotif({ motifs }, key) {
  if (/^\d+$/.test(key)) return motifs[key - 1];
  const earlier = lastChosen?.key === key ? lastChosen : null;
  const passages = new Set(earlier?.occurrences.map(keyOf));
  function likeness(motif) {
    const shared = motif.occurrences.filter((occurrence) => passages.has(keyOf(occurrence))).length;
    const share = shared / Math.max(passages.size, motif.occurrences.length);
    const hasName = key.startsWith(`${motif.name} @ `);
    const hasPassage = motif.occurrences.some((occurrence) => key.endsWith(` @ ${keyOf(occurrence)}`));
    const isSame = earlier && (motif.motif_id === earlier.motif_id || (earlier.pattern && motif.pattern === earlier.pattern));
    const isOfKind = !earlier || earlier.is_named === motif.is_named;
    const byAddress = hasName ? hasPassage || motif.is_named || !earlier : hasPassage && !motif.is_named && !earlier;
    return 8 * Boolean(isSame) + isOfKind * (4 * (motif.key === key) + (share > 0.5 ? 2 + share : 0) + byAddress * (0.5 + hasName * hasPassage));
  }
  const scores = motifs.map(likeness);
  return greatest(scores) > 0 ? motifs[scores.indexOf(greatest(scores))] : undefined;
}
