// Filtering songs by words and by the columns of `song_info`. The address has the words as `q`, and a column as `is.NAME`.

const UNLISTED_COLUMNS = ["song_id", "piece_id", "title", "has_rhythm"];

const folded = (text) => familyName(text).normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
const conditionsOf = (place) => Object.entries(place).filter(([key]) => key.startsWith("is.")).map(([key, value]) => [key.slice(3), value]);
const filterOf = (place) => Object.fromEntries(Object.entries(place).filter(([key]) => key === "q" || key.startsWith("is.")));
const columnName = (column) => column.replaceAll("_", " ");

function songsMeeting(place) {
  const conditions = conditionsOf(place);
  return [...index.songs.values()].filter((song) => conditions.every(([column, value]) => song[column] === value));
}

// Those that have all the words: exact names first, and then those that start with them.
function byName(items, words, namesOf) {
  const query = folded(words ?? "");
  if (!query) return items;
  const parts = query.split(/\s+/);
  const graded = items.flatMap((item) => {
    const names = (item.foldedNames ??= namesOf(item).filter(Boolean).map(folded));
    if (!parts.every((part) => names.some((name) => name.includes(part)))) return [];
    return [[names.includes(query) ? 0 : names.some((name) => name.startsWith(query)) ? 1 : 2, item]];
  });
  return graded.sort(([one], [other]) => one - other).map(([, item]) => item);
}

const songsNamed = (place) => byName(songsMeeting(place), place.q, (song) => [song.song_id, song.title]);

// The values of a column among these songs, the commonest first.
function valuesOf(column, among) {
  const groups = Map.groupBy(among.filter((song) => song[column] !== null), (song) => song[column]);
  return [...groups].map(([value, own]) => [value, own.length]).sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}

const tellingColumns = (among) =>
  index.columns.filter((column) => !UNLISTED_COLUMNS.includes(column) && among.some((song) => song[column] !== among[0][column]));

function conditionControls(place) {
  const among = songsMeeting(place);
  const go = (changes) => (location.hash = address({ ...route(), ...changes }));
  const values = html("span");
  function offer(column) {
    const options = valuesOf(column, among).map(([value, count], at) => [String(at), `${value.slice(0, 80)} (${count.toLocaleString("en")})`, value]);
    refill(values, column && menu("Value", [["", "Choose…"], ...options], "", (at) => go({ [`is.${column}`]: options[at][2] })));
  }
  const columns = tellingColumns(among).map((column) => [column, columnName(column)]);
  return html("div", { class: "actions conditions" },
    conditionsOf(place).map(([column, value]) =>
      button(`${columnName(column)}: ${value} ×`, () => go({ [`is.${column}`]: undefined }), { class: "chip", title: "Drop this condition" })),
    columns.length > 0 && [menu("Filter by", [["", "Filter by…"], ...columns], "", offer), values]);
}

// `show` is given the place again at each key.
function filterControls(place, label, show) {
  function oninput() {
    [reading.lengths, reading.heights] = [{}, {}];
    amendAddress({ q: words.value || undefined });
    show(route());
    layOut();
  }
  const words = html("input", { type: "search", value: place.q, placeholder: label, "aria-label": label, "data-key": "filter", oninput });
  show(place);
  return html("div", { class: "actions filter" }, words, conditionControls(place));
}

const songPlace = (song) => ({ family: song.family, view: "songs", song: song.song_id });

function songTable(name, found, size) {
  const columns = ["family", ...tellingColumns([...index.songs.values()]).filter((column) => !["family", "key_source", "final_degree"].includes(column))];
  const cell = (song, column) => (column === "family" ? link(familyName(song.family), { family: song.family }) : song[column]);
  const row = (song) => html("tr", {},
    html("th", { scope: "row" }, link(song.title || song.song_id, songPlace(song)), song.title && quiet(song.song_id)),
    columns.map((column) => html("td", {}, cell(song, column))));
  const head = html("thead", {}, html("tr", {}, ["song", ...columns].map((column) => html("th", { scope: "col" }, columnName(column)))));
  const wrap = (body) => html("div", { class: "scrolls", tabindex: 0, role: "region", "aria-label": "Songs" }, html("table", { class: "song-table" }, head, body));
  return html("div", { class: "card" }, paged(name, found, size, row, { tag: "tbody", wrap }));
}

function catalogueView(place) {
  const list = html("div");
  function show(now) {
    const found = songsNamed(now);
    refill(list, found.length ? [quiet(`${counted(found.length, "melody", "melodies")} of ${index.songs.size.toLocaleString("en")}`), songTable("catalogue", found, 100)] : quiet("No song matches."));
  }
  return [html("h1", {}, "Songs"), quiet("Every melody, with what its file and your tables say of it."), filterControls(place, "Find a song", show), list];
}
