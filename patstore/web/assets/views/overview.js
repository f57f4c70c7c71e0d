// The first page: every family, with its leading motif.

async function overviewView(place) {
  if (index.hasOldCounts && !queue.length) adoptIndex(await fetchIndex());
  const sum = (name) => total(index.families.map((family) => family[name]));
  const list = html("div");
  function show(now) {
    const isFiltered = Object.keys(filterOf(now)).length > 0;
    const found = isFiltered ? songsNamed(now) : [];
    const allowed = new Set(songsMeeting(now).map((song) => song.family));
    const named = byName(index.families.filter(({ family }) => allowed.has(family)), now.q, ({ family }) => [family]);
    const homes = found.map((song) => index.families[index.places.get(song.family)]);
    const listed = distinct([...named, ...homes]);
    const isExact = (item) => item?.foldedNames?.includes(folded(now.q ?? ""));
    const parts = [
      found.length > 0 && html("section", { class: "found" }, html("h2", {}, counted(found.length, "song")), songTable("found", found, 5)),
      listed.length > 0 && html("section", { class: "found" },
        isFiltered && html("h2", {}, counted(listed.length, "family", "families")), paged("families", listed, 60, familyCard, { className: "grid", fetched: true })),
    ];
    refill(list, !listed.length ? quiet("No family or song matches.") : isExact(named[0]) && !isExact(found[0]) ? parts.reverse() : parts);
  }
  return [
    html("h1", {}, `Motifs of ${index.name ?? counted(sum("piece_count"), "piece")}`),
    quiet(sentence([
      counted(index.families.length, "family", "families"), counted(sum("song_count"), "melody", "melodies"),
      counted(sum("note_count"), "note"), counted(sum("motif_count"), "motif"),
    ])),
    filterControls(place, "Find a family or song", show),
    list,
  ];
}

async function loadLead(name) {
  const isTrivial = ({ verdicts }) => Object.keys(verdicts).length > 0 && !Object.values(verdicts).includes("significant");
  const motifs = await loadMotifs(name);
  const motif = motifs.find((one) => !isTrivial(one));
  const prototype = motif?.occurrences.find((occurrence) => occurrence.prototype);
  return prototype ? loadPassage(prototype.passage, { notes: prototype.notes, colour: COLOURS[(motif.rank - 1) % COLOURS.length] }) : motifs.length;
}

function familyCard(listed) {
  const key = `lead ${listed.family}`;
  const isTitled = listed.piece_count === 1 && listed.inferred && listed.title;
  const isTitleNews = (listed.inferred || listed.piece_count === 1) && !listed.family.startsWith(listed.title);
  const subtitle = isTitled ? listed.title !== listed.family && listed.family : isTitleNews && listed.title;
  const lead = awaited(key, 92, loadLead(listed.family), (passage) =>
    passage.song ? excerpt(passage, passage.colour, `${key} line`, { isBrief: true, context: 3 }) : quiet(passage ? "Its motifs are all marked trivial." : "Nothing recurs."));
  return html("article", { class: "card lead" },
    html("h3", {}, link(isTitled || familyName(listed.family), { family: listed.family }, { class: "whole" })),
    quiet(sentence([subtitle, ...familyFacts(listed)])),
    lead);
}
