// A passage in its context, as notation and as a card.

const EXCERPT_LINES = 3;

const colouring = (motif) => `--motif:${motif.colour}`;
const badge = (motif) => html("span", { class: `badge a-${motif.kind}`, style: colouring(motif) }, motif.label);
const scorePlace = (passage, more) =>
  ({ family: passage.song.piece.family, motif: passage.motif?.key, view: "songs", song: passage.song.id, at: `${passage.first}-${passage.last}`, ...more });

// The passage's measures, with as many neighbours as the line has room for.
function withContext(widths, from, to, room, context) {
  let used = total(widths.slice(from, to + 1));
  const fits = (width) => used + width < room && (used += width);
  for (let step = 0; step < context; step++) {
    if (fits(widths[to + 1])) to++;
    if (fits(widths[from - 1])) from--;
  }
  return { from, to, used };
}

// A passage is shown on the staves that have its notes. `isBrief` keeps to its first line, and to a section's top staff.
function excerpt(passage, colour, key, { isBrief = false, context = isBrief ? 0 : 3, size = 1 } = {}) {
  const [{ piece }, notes] = [passage.song, notesOf(passage)];
  const written = notes.map((note) => writtenPlaces(piece)[note]);
  const used = distinct(written.map(({ staff }) => staff)).sort((a, b) => a - b);
  const staves = isBrief && used.length > 2 ? [writtenPlaces(piece)[passage.song.notes[passage.first]].staff] : used;
  const marks = [{ notes, colour, isTinted: true }];
  const node = html("div", { class: "excerpt", "data-scope": key });
  return fitted(node, (pixels) => {
    const room = pixels / scaleFor(pixels, staves) / size - openingWidth(piece, staves, written[0].from, true);
    const widths = measureWidths(piece, staves);
    const { from, to, used: length } = withContext(widths, least(written.map((one) => one.from)), greatest(written.map((one) => one.to)), room * 0.9, context);
    // A little too long is set smaller rather than broken.
    let breaks = length < room * (isBrief ? 1.6 : 1.15) ? [{ from, to }] : undefined;
    if (isBrief && !breaks) {
      const fitting = range(from, to).findLast((last) => total(widths.slice(from, last + 1)) < room * 1.4) ?? from;
      breaks = [{ from, to: Math.max(fitting, written[Math.min(3, notes.length - 1)].from) }];
    }
    const options = { size, isPale: Boolean(piece.voices), isNamed: !isBrief && staves.length > 1 };
    const lines = systemLines(piece, { from, to, staves, breaks }, marks, key, pixels, options);
    if (lines.length <= EXCERPT_LINES + 1 || reading.lengths[key] || isPrinting()) return lines;
    function unfold() {
      reading.lengths[key] = lines.length;
      refill(node, lines);
      drawSoon();
    }
    return [lines.slice(0, EXCERPT_LINES), button(`Show all ${lines.length} lines`, unfold, { class: "slight unfold" })];
  });
}

// An occurrence, a search hit or a point of the embedding. In a single piece its place is its name.
function passageCard(passage, colour, { isInPiece = false, facts = [], actions, key = keyOf(passage), className } = {}) {
  const { song, first, last } = passage;
  const name = isInPiece ? capitalised(placeOf(passage)) : pieceName(song.piece);
  const about = [!isInPiece && song.piece.title && song.piece.id, voicesOf(passage), !isInPiece && placeOf(passage), passage.transformation, ...facts];
  const attributes = { class: classes("card passage", className), "data-song": song.id, "data-first": first, "data-last": last };
  return html("article", attributes,
    html("header", {},
      playButton(song.piece, () => notesOf(passage), citation(passage), key),
      html("div", { class: "heading" }, link(name, scorePlace(passage), { title: "Show it in the score" }), quiet(sentence(about))),
      actions),
    excerpt(passage, colour, key));
}

// A lone piece's family has its name, which would say nothing.
const familyOf = ({ song: { piece } }) => piece.family !== piece.id && familyName(piece.family);

// A card for a passage whose song has still to be fetched.
const awaitedCard = (reference, { facts = [], key } = {}) =>
  awaited(`card ${reference}`, 160, loadPassage(reference), (passage) => passageCard(passage, COLOURS[0], { key, facts: [familyOf(passage), ...facts] }));
