// A piece's notes, by `note_id`, and its passages. A passage is notes `first` to `last` of a song, or its own `notes`.

function pieceFrom(data) {
  const piece = { ...data, ...data.notes, names: data.notes.names.split(" ") };
  piece.songs = data.songs.map((song, place) => ({ ...song, piece, version: data.versions?.[place], notes: [] }));
  piece.onsets.forEach((_, note) => {
    const place = indexInSong(piece, note);
    if (place !== null) songOf(piece, note).notes[place] = note;
  });
  return piece;
}

const songOf = (piece, note) => piece.songs[piece.voices?.[note] ?? 0];
const indexInSong = (piece, note) => (piece.indexes ? piece.indexes[note] : note); // Null under the top of a chord.
const notesOf = (passage) => passage.notes ?? passage.song.notes.slice(passage.first, passage.last + 1);
const endOf = (piece, note) => piece.onsets[note] + piece.durations[note];
const timeOf = (piece, notes) => [piece.onsets[notes[0]], greatest(notes.map((note) => endOf(piece, note)))];

// Each note's staff, and the first and last measure in which it is written.
function writtenPlaces(piece) {
  if (piece.written) return piece.written;
  piece.written = [];
  piece.staves.forEach(({ layers }, staff) =>
    layers.forEach((mei, measure) => {
      for (const [, note] of mei.matchAll(/<note xml:id="n(\d+)/g)) (piece.written[note] ??= { staff, from: measure }).to = measure;
    }));
  return piece.written;
}

const withSigns = (name) =>
  name.replace(/(?<=^|\s)([A-G])(#+|b+)(?=\s|$)/g, (_, step, signs) => step + (signs[0] === "#" ? "♯" : "♭").repeat(signs.length))
    .replace(/ (?=notes\)$)/, "\u00a0");
const spelled = (passage) => notesOf(passage).map((note) => passage.song.piece.names[note].replace(/-?\d+$/, "")).join(" ");

const familyName = (name) => name.replace(/(?<!\d)_/g, " ");
const pieceName = (piece) => piece.title || piece.id;
const voiceName = (song) => song.voice || (song.piece.songs.length > 1 ? `voice ${song.piece.songs.indexOf(song) + 1}` : "");

// In the order in which they enter.
function voicesOf(passage) {
  const voices = distinct(notesOf(passage).map((note) => songOf(passage.song.piece, note)));
  return voices.length > 3 ? `${voices.length} voices` : voices.map(voiceName).join(" + ");
}

function placeOf(passage) {
  const [{ bars, beats }, notes] = [passage.song.piece, notesOf(passage)];
  const [from, to, beat] = [bars[notes[0]], bars[notes.at(-1)], beats[notes[0]]];
  if (from === null) return `notes ${passage.first}–${passage.last}`;
  return from === to ? `bar ${from}${beat ? `, beat ${beat}` : ""}` : `bars ${from}–${to}`;
}

const citation = (passage) => [pieceName(passage.song.piece), voicesOf(passage), placeOf(passage)].filter(Boolean).join(", ");
