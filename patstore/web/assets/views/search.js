// Looking up a typed melody or a stored passage, under `patstore serve`.

const HITS = 24;

const searchLink = ({ song, first, last }) => link("Find similar", { page: "search", song: song.id, at: `${first}-${last}` }, { class: "button" });
const hitPassage = (hit) => [hit.song_id, hit.first_note, hit.last_note];
const hitFacts = (hit) => [hit.transformation, `distance ${hit.distance.toFixed(2)}`];

async function searchView(place) {
  const melody = html("input", { type: "search", value: place.melody, placeholder: "G A B2 c", "aria-label": "A melody", "data-key": "melody" });
  const option = (name) => html("input", { type: "checkbox", checked: Boolean(place[name]) });
  const [rhythm, inverted] = [option("rhythm"), option("inverted")];
  function onsubmit(event) {
    event.preventDefault();
    const query = melody.value.trim() || place.song === undefined ? { melody: melody.value } : { song: place.song, at: place.at };
    location.hash = address({ page: "search", ...query, rhythm: rhythm.checked ? 1 : undefined, inverted: inverted.checked ? 1 : undefined });
  }
  return [
    html("h1", {}, "Search"),
    quiet("Type note names (F# G A, B♭4 C5), a motif's name, or ABC (^F G A2 c), which also has rhythm. Any key matches."),
    html("form", { class: "actions", onsubmit },
      melody, html("label", {}, rhythm, " Rhythm alone"), html("label", {}, inverted, " Also inverted and backwards"),
      html("button", { class: "primary", "data-key": "search" }, "Search")),
    await searchResults(place).catch((error) => notice(error.message)),
  ];
}

async function searchResults(place) {
  const options = { rhythm: Boolean(place.rhythm), inverted: Boolean(place.inverted), top: HITS };
  const hitGrid = (hits, reading) => html("div", { class: "grid hits" }, hits.map((hit) => awaitedCard(hitPassage(hit), { facts: hitFacts(hit), key: `${reading} ${hitPassage(hit)}` })));
  if (place.song !== undefined) {
    const reference = [place.song, ...(place.at ?? "").split("-").map(Number)];
    const passage = await loadPassage(reference);
    const [{ hits }] = await loadHits({ passage: reference, ...options });
    return [html("h2", {}, `Like ${citation(passage)}`), hitGrid(hits, 0)];
  }
  if (place.melody === undefined) return null;
  if (!place.melody.trim()) return notice("Type two or more notes first, such as G A B2 c.");
  const readings = await loadHits({ melody: place.melody, ...options });
  const jump = (place) => button("See its hits", () => all(".reading")[place].scrollIntoView(), { class: "slight" });
  return [
    readings.length > 1 && notice(`This can be read in ${readings.length} ways, and each has its hits below: `,
      readings.map(({ how, spelled: notes }, at) => html("span", { class: "way" }, `${how}, ${notes} `, at > 0 && jump(at)))),
    readings.map(({ how, spelled: notes, piece, hits }, at) => {
      const [song] = pieceFrom(piece).songs;
      const query = { song, first: 0, last: song.notes.length - 1 };
      return html("section", { class: "reading" },
        html("div", { class: "card query" },
          html("header", {}, playButton(song.piece, () => song.notes, "the query", `query ${at}`), html("h2", {}, `Read ${how}: ${notes}`)),
          excerpt(query, "#444", `query ${at}`)),
        hitGrid(hits, at));
    }),
  ];
}
