// Collecting a named pattern: its kin in the whole warehouse, each to accept or reject.

const collectLink = (pattern) => link("Collect its kin", { page: "collect", pattern }, { class: "button" });

// The passages that have been judged, by their keys, in the order in which they first were.
function judgedKin(pattern) {
  const stored = index.named.filter((row) => row.pattern === pattern);
  const judged = new Map(stored.toSorted((a, b) => a.order - b.order).map((row) => [String(row.passage), row]));
  const waiting = waitingMarks().filter(({ body }) => body.passage && (body.name ?? body.motif?.pattern) === pattern)
    .map(({ body }) => ({ passage: body.passage, belongs: body.action !== "reject" && body.action !== "remove" }));
  for (const row of [...stored, ...waiting]) judged.set(String(row.passage), row);
  return judged;
}

let kinCursor = { visit: null, place: 0 };

async function collectView(place) {
  const { pattern } = place;
  const judged = judgedKin(pattern);
  const members = [...judged.values()].filter(({ belongs }) => belongs).map(({ passage }) => passage);
  if (!members.length) return [html("h1", {}, "No such pattern"), notice(`No passage is named “${pattern}”. Select notes in a score, and mark them as a new pattern.`)];
  const [seed] = members;
  const top = clamp(Number(place.top) || HITS, HITS, 600);
  const hits = isLive ? (await loadHits({ passage: seed, top: top + 1 }))[0].hits.slice(1) : [];
  const overlaps = ([song, first, last]) => members.some((member) => member[0] === song && member[1] <= last && first <= member[2]);
  const kin = hits.filter((hit) => judged.has(String(hitPassage(hit))) || !overlaps(hitPassage(hit)));
  const passages = await Promise.all(kin.map((hit) => loadPassage(hitPassage(hit))));
  const stateOf = (at) => judged.get(String(hitPassage(kin[at])))?.belongs;
  if (kinCursor.visit !== visit) kinCursor = { visit, place: Math.max(0, kin.findIndex((_, at) => stateOf(at) === undefined)) };

  function moveTo(at) {
    kinCursor.place = clamp(at, 0, kin.length - 1);
    all(".kin .card").forEach((card, own) => card.classList.toggle("current", own === kinCursor.place));
  }
  function judge(action, at) {
    const description = `${action === "accept" ? "Accepted" : "Rejected"} ${citation(passages[at])} as “${pattern}”`;
    sendMark(action, description, { passage: passages[at], name: pattern });
    moveTo(at + 1);
  }
  function onKey(key) {
    const action = { a: "accept", r: "reject" }[key.toLowerCase()];
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    if (!kin.length || (!action && !step)) return false;
    if (action) judge(action, kinCursor.place);
    else moveTo(kinCursor.place + step);
    document.querySelector(".kin .current")?.scrollIntoView({ block: "nearest" });
    return true;
  }
  function card(hit, at) {
    const state = stateOf(at);
    const choice = (action, isPressed) => button(capitalised(action), () => judge(action, at), { "aria-pressed": String(isPressed), "data-key": `${action} ${at}` });
    return passageCard(passages[at], state === false ? TRIVIAL_COLOUR : COLOURS[state ? 2 : 0], {
      facts: [familyName(hit.family), ...hitFacts(hit)],
      className: classes(at === kinCursor.place && "current", state && "accepted", state === false && "removed"),
      actions: html("div", { class: "actions judging" }, choice("accept", state === true), choice("reject", state === false)),
    });
  }
  const listed = members.filter((member) => !kin.some((hit) => samePassage(hitPassage(hit), member)));
  const homes = distinct(members.map(([song]) => index.songs.get(song)?.family));
  const more = () => (amendAddress({ top: top + HITS }), render());
  const nodes = [
    html("h1", {}, pattern),
    quiet(`A named pattern with ${counted(members.length, "passage")}, in ${counted(homes.length, "family", "families")}.`),
    html("div", { class: "grid" }, (await Promise.all(listed.map((member) => loadPassage(member)))).map((passage) =>
      passageCard(passage, COLOURS[2], { facts: [familyName(passage.song.piece.family)] }))),
    isLive && html("section", { class: "found" },
      html("h2", {}, "Its kin"),
      quiet("The passages of the whole warehouse that are nearest to the first one. Press A to accept the outlined one or R to reject it, and ← or → to move."),
      html("div", { class: "grid kin" }, kin.map(card)),
      hits.length === top && top < 600 && button("Show more", more, { class: "more", "data-key": "more kin" })),
  ];
  return { nodes, onKey };
}
