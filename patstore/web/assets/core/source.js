// Where the data comes from: this file's own packed parts or, under `patstore serve`, the server.

const isLive = !byId("index");
const index = { families: [], marks: [], named: [], runs: [] };
const families = new Map(); // Those that were opened, as promises.
const songs = new Map(); // Those whose notation is here.
const fetched = new Map(); // Other answers, by their questions, until anything changes.
const hitLists = new Map(); // These hold until the songs change.

// `mayPass` says that asking again later can succeed.
const failure = (message, mayPass) => Object.assign(new Error(message), { mayPass });

async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw failure("The server doesn't answer. Is it still running?", true);
  });
  if (!response.ok) throw failure((await response.json()).error, response.status === 503);
  return response;
}

async function ask(path, body) {
  const response = await request(path, body);
  return response.json().catch(() => {
    throw failure("The server's answer broke off. Is it still running?", true);
  });
}

function unpacked(id) {
  const text = byId(id).textContent;
  const bytes = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

function once(store, key, load) {
  if (!store.has(key)) {
    const loading = load();
    store.set(key, loading);
    loading.catch(() => store.get(key) === loading && store.delete(key));
  }
  return store.get(key);
}

// Gathers the keys that are asked for together into one request.
function batched(load) {
  let batch;
  return (key) => {
    if (!batch) {
      const keys = [];
      batch = { keys, answers: Promise.resolve().then(() => ((batch = null), load(keys))) };
    }
    const place = batch.keys.push(key) - 1;
    return batch.answers.then((answers) => answers?.[place]);
  };
}

const fetchIndex = () => (isLive ? ask("index") : unpacked("index").json());

function adoptIndex(data) {
  if (data.songs_run !== index.songs_run) [songs, hitLists].forEach((store) => store.clear());
  [families, fetched].forEach((store) => store.clear());
  Object.assign(index, data, { hasOldCounts: !data.families });
  if (!data.families) return;
  const columns = Object.keys(data.songs);
  const rows = (data.songs.song_id ?? []).map((_, place) => Object.fromEntries(columns.map((name) => [name, data.songs[name][place]])));
  Object.assign(index, {
    columns,
    songs: new Map(rows.map((row) => [row.song_id, row])),
    places: new Map(data.families.map((family, place) => [family.family, place])),
  });
}

// The server leaves out the notation if that of `earlier` still holds.
async function fetchFamily(name, earlier) {
  const data = isLive
    ? await ask(`family?${new URLSearchParams({ name, songs_run: earlier?.songs_run })}`)
    : await unpacked(index.families[index.places.get(name)].part).json();
  const pieces = data.pieces ? data.pieces.map(adoptPiece) : earlier.pieces;
  return { ...data, family: name, pieces, songs: new Map(pieces.flatMap((piece) => piece.songs).map((song) => [song.id, song])) };
}

function adoptPiece(data) {
  const piece = pieceFrom(data);
  for (const song of piece.songs) songs.set(song.id, song);
  return piece;
}

function loadFamily(name) {
  if (!index.places.has(name)) throw new Error(`There is no family “${name}” here.`);
  return once(families, name, () => fetchFamily(name));
}

const fetchPieces = batched(async (ids) => void (await ask("pieces", { songs: ids })).forEach(adoptPiece));
const fetchMotifs = batched((names) => ask("motifs", { families: names }));

async function loadPassage([id, first, last], facts) {
  if (!songs.has(id)) await (isLive ? fetchPieces(id) : loadFamily(index.songs.get(id).family));
  const song = songs.get(id);
  if (!(song?.notes.length > last)) throw new Error(`There is no song “${id}” with those notes any more.`);
  return { ...facts, song, first, last };
}

const loadMotifs = async (name) => (isLive ? once(fetched, `motifs ${name}`, () => fetchMotifs(name)) : (await loadFamily(name)).motifs);
const loadFormulas = () => once(fetched, "formulas", () => (isLive ? ask("formulas") : unpacked("formulas").json()));
const loadHits = (query) => once(hitLists, JSON.stringify(query), () => ask("search", query));

// A family's `points` or `variants`.
const loadPart = async (part, family) =>
  isLive ? once(fetched, `${part} ${family.family}`, () => ask(`${part}?${new URLSearchParams({ name: family.family })}`)) : family[part];
