// Collecting a named pattern: its kin in the whole warehouse, each to accept or reject.

const collectLink = (pattern, home) => link("Collect its kin", { page: "collect", pattern, home }, { class: "button" });

// The passages that have been judged, by their keys, in the order in which they first were.
function judgedKin(pattern) {
  const stored = index.named.filter((row) => row.pattern === pattern);
  const judged = new Map(stored.toSorted((a, b) => a.order - b.order).map((row) => [String(row.passage), row]));
  const waiting = waitingMarks().filter(({ body }) => body.passage && (body.name ?? body.motif?.pattern) === pattern)
    .map(({ body }) => ({ passage: body.passage, belongs: body.action !== "reject" && body.action !== "remove" }));
  for (const row of [...stored, ...waiting]) judged.set(String(row.passage), row);
  return judged;
}

let kinCursor = { visit: null };

async function collectView(place) {
  const { pattern } = place;
  const members = [...judgedKin(pattern).values()].filter(({ belongs }) => belongs).map(({ passage }) => passage);
  if (!members.length) return [html("h1", {}, "No such pattern"), notice(`No passage is named “${pattern}”. Select notes in a score, and mark them as a new pattern.`)];
  const seed = members.find(([song]) => index.songs.get(song)?.family === place.home) ?? members[0];
  const top = clamp(Number(place.top) || HITS, HITS, 600);
  const hits = isLive ? (await loadHits({ passage: seed, top: top + 1 }))[0].hits.slice(1) : [];
  let judged = judgedKin(pattern);
  const overlaps = ([song, first, last]) => members.some((member) => member[0] === song && member[1] <= last && first <= member[2]);
  const kin = hits.filter((hit) => judged.has(String(hitPassage(hit))) || !overlaps(hitPassage(hit)));
  const listed = members.filter((member) => !kin.some((hit) => samePassage(hitPassage(hit), member)));
  const [passages, own] = await Promise.all([kin.map(hitPassage), listed].map((some) => Promise.all(some.map((one) => loadPassage(one)))));
  judged = judgedKin(pattern); // Keys may have been pressed meanwhile.
  const stateOf = (at) => judged.get(String(hitPassage(kin[at])))?.belongs;
  const nextOpen = (from) => kin.findIndex((_, at) => at >= from && stateOf(at) === undefined);
  if (kinCursor.visit !== visit) kinCursor = { visit, place: Math.max(0, nextOpen(0)), judged: new Map() };
  const undone = kin.findIndex((hit, at) => stateOf(at) === undefined && kinCursor.judged.has(String(hitPassage(hit))));
  Object.assign(kinCursor, { judged }, undone >= 0 && { place: undone });

  function moveTo(at) {
    kinCursor.place = clamp(at, 0, kin.length);
    all(".kin .card").forEach((card, place) => card.classList.toggle("current", place === kinCursor.place));
  }
  function judge(action, at) {
    const description = `${action === "accept" ? "Accepted" : "Rejected"} ${citation(passages[at])} as “${pattern}”`;
    sendMark(action, description, { passage: passages[at], name: pattern });
    kinCursor.judged.set(String(passageOf(passages[at])), { belongs: action === "accept" });
    moveTo(nextOpen(at + 1) < 0 ? kin.length : nextOpen(at + 1));
  }
  function onKey(key) {
    const action = { a: "accept", r: "reject" }[key.toLowerCase()];
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    if (!kin.length || (!action && !step)) return false;
    if (action && kinCursor.place === kin.length) say("That was the last one. Choose “Show more” for further passages.");
    else if (action) judge(action, kinCursor.place);
    else moveTo(kinCursor.place + step);
    document.querySelector(".kin .current")?.scrollIntoView({ block: "nearest" });
    return true;
  }
  function card(hit, at) {
    const state = stateOf(at);
    const choice = (action, isPressed) => button(capitalised(action), () => judge(action, at), { "aria-pressed": String(isPressed), "data-key": `${action} ${at}` });
    return passageCard(passages[at], state === false ? TRIVIAL_COLOUR : COLOURS[state ? 2 : 0], {
      facts: [familyOf(passages[at]), ...hitFacts(hit)],
      className: classes(at === kinCursor.place && "current", state && "accepted", state === false && "removed"),
      actions: html("div", { class: "actions judging" }, choice("accept", state === true), choice("reject", state === false)),
    });
  }
  const homes = distinct(members.map(([song]) => index.songs.get(song)?.family));
  const more = () => (amendAddress({ top: top + HITS }), render());
  const nodes = [
    html("h1", {}, pattern),
    quiet(`A named pattern with ${counted(members.length, "passage")}, in ${counted(homes.length, "family", "families")}.`),
    html("div", { class: "grid" }, own.map((passage) =>
      passageCard(passage, COLOURS[2], { facts: [familyOf(passage)] }))),
    isLive && html("section", { class: "found" },
      html("h2", {}, "Its kin"),
      quiet(`The passages of the whole warehouse that are nearest to ${citation(own[listed.indexOf(seed)])}. Press A to accept the outlined one or R to reject it, and ← or → to move.`),
      html("div", { class: "grid kin" }, kin.map(card)),
      hits.length === top && top < 600 && button("Show more", more, { class: "more", "data-key": "more kin" })),
  ];
  return { nodes, onKey };
}
