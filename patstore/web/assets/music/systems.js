// A system as a picture: its notes in their motifs' colours, with brackets, names, a bar number and tempo words.

const SCALE = 0.04; // Pixels to a unit of the engraving.
const LANE = 360;
const NAME_SIZE = 310;

const numbersIn = (text) => text.match(/-?\d+/g).map(Number);
const scaleFor = (pixels, staves) => SCALE * (isNarrow(pixels) ? 0.85 : 1) * (staves.length > 5 ? 0.75 : staves.length > 1 ? 0.9 : 1);

// One name for the staves of one instrument. A keyboard's lone staff is told by its clef.
function instrumentsOf(piece, staves) {
  const parts = [...Map.groupBy(staves, (staff) => piece.staves[staff].part).values()];
  const isSolo = piece.staves.every(({ part }) => part === piece.staves[0].part);
  return parts.flatMap((own) => {
    const note = writtenPlaces(piece).findIndex(({ staff }) => staff === own[0]);
    const name = piece.staves[own[0]].name ?? (isSolo ? null : voiceName(songOf(piece, note)));
    return name && piece.staves.length > 1 ? [{ name, first: staves.indexOf(own[0]), last: staves.indexOf(own.at(-1)) }] : [];
  });
}

// Names stand left of their staves where there is room, and else above them.
function marginFor(names, pixels) {
  const longest = greatest(names.map(({ name }) => name.length));
  return !names.length || isNarrow(pixels) || longest > 20 ? 0 : Math.ceil(longest * NAME_SIZE * 0.58) + 350;
}

// Each of `marks` has `notes` and a `colour`. It is tinted, or bracketed under its `label`, or both.
function systemPicture(piece, system, marks, { pixels, scale, names = [], margin = 0, isNumbered, isPale }) {
  const { from, to, staves, withMeter } = system;
  const needed = openingWidth(piece, staves, from, withMeter) + total(measureWidths(piece, staves).slice(from, to + 1));
  const width = Math.round(clamp(pixels / scale - margin - 30, needed * 0.92, needed * (isNumbered ? 1.7 : 1.25)));
  const unbarred = piece.has_rhythm ? {} : { leftMarginRightBarLine: 0, rightMarginLeftBarLine: 0 };
  const { content, height } = engraved(systemMei(piece, system), width, { ...unbarred, ...(names.length && !margin && { spacingStaff: 11 }) });
  const edges = all(".measure", content).map((measure) => all(".staff > path:first-child", measure).map((line) => numbersIn(line.getAttribute("d"))));
  const frame = { tops: edges[0].map(([, top]) => top), left: edges[0][0][0], right: edges.at(-1)[0][2] };
  const heads = new Map();
  for (const node of all(".note", content)) {
    const [x, y] = numbersIn(node.querySelector(".notehead path").getAttribute("transform"));
    const note = Number(node.dataset.note);
    if (!heads.has(note)) heads.set(note, { x, y, nodes: [], staff: staves.indexOf(writtenPlaces(piece)[note].staff) });
    Object.assign(heads.get(note), { end: x + HEAD }).nodes.push(node);
  }
  if (!piece.has_rhythm) content.append(...phraseTicks(piece, heads, frame));

  let top = Math.min(0, frame.tops[0] - (names.length && !margin ? 4.8 : 2.6) * SPACE);
  const lanes = paint(content, piece, heads, marks, frame, system, top);
  top -= lanes && lanes * LANE + 110;
  const tempos = isNumbered ? tempoWords(piece, system, edges, top) : [];
  top -= tempos.length ? 440 : 0;
  const labels = names.map(({ name, first, last }) => {
    const place = margin ? { x: frame.left - 380, y: (frame.tops[first] + frame.tops[last]) / 2 + 2.55 * SPACE, "text-anchor": "end" } : { x: frame.left + 100, y: frame.tops[first] - 300 };
    return svg("text", { class: classes("instrument", !margin && "above"), ...place }, name);
  });
  const number = isNumbered && from > 0 && piece.numbers[from] > 0 &&
    svg("text", { class: "bar-number", x: frame.left, y: frame.tops[0] - (names.length && !margin ? 3.6 : 1.7) * SPACE }, piece.numbers[from]);
  const box = [-margin, top, margin + width + 30, height - top + SPACE / 2];
  const attributes = { class: classes("system", isPale && "pale"), viewBox: box.join(" "), width: box[2] * scale, "aria-hidden": "true" };
  return svg("svg", attributes, content, labels, number, tempos);
}

// The first mark on a note gives it its colour. Returns the number of lanes that the brackets take.
function paint(content, piece, heads, marks, frame, { from, to }, top) {
  const [lanes, written] = [[], writtenPlaces(piece)];
  for (const mark of marks) {
    const [opens, closes] = [written[mark.notes[0]].from, written[mark.notes.at(-1)].to];
    if (opens > to || closes < from) continue;
    const own = mark.notes.map((note) => heads.get(note)).filter(Boolean);
    const extent = (some) => [least(some.map(({ x }) => x)) - 110, greatest(some.map(({ end }) => end)) + 110];
    for (const node of mark.isColoured === false ? [] : own.flatMap(({ nodes }) => nodes)) {
      if (!node.classList.contains("lit")) fill(node, { class: "note lit", style: `color:${mark.colour}` }, []);
    }
    for (const [staff, some] of mark.isTinted ? Map.groupBy(own, (head) => head.staff) : []) {
      const [left, right] = extent(some);
      const heights = [frame.tops[staff], frame.tops[staff] + 4 * SPACE, ...some.map(({ y }) => y)];
      const box = { x: left, width: right - left, y: least(heights) - SPACE, height: greatest(heights) - least(heights) + 2 * SPACE, rx: 110 };
      content.prepend(svg("rect", { class: "tint", fill: mark.colour, ...box }));
    }
    if (!mark.label || (!own.length && (opens >= from || closes <= to))) continue;
    const left = opens < from ? frame.left + 600 : extent(own)[0] + 60;
    const right = closes > to ? frame.right : extent(own)[1] - 60;
    const y = top - freeLane(lanes, left - 30, Math.max(right, left + 160 * mark.label.length) + 30) * LANE - 130;
    content.append(svg("g", { class: `bracket a-${mark.kind}`, style: `color:${mark.colour}` },
      svg("path", { d: `M${left} ${y}H${right}` }), svg("text", { x: left - 20, y: y - 85 }, mark.label)));
  }
  for (const group of all(".chord, .beam", content)) {
    const colours = new Set(all(".note", group).map((note) => note.style.color));
    if (colours.size === 1) [group.style.color] = colours;
  }
  return lanes.length;
}

// A performance has hundreds of tempos, so only the first and those with words are shown.
function tempoWords(piece, { from, to }, edges, top) {
  return piece.tempos.flatMap(({ onset, pace, words, is_stated }, place) => {
    const measure = Math.max(0, piece.edges.findLastIndex((edge) => edge <= onset + 0.001));
    if ((place && !words) || measure < from || measure > to) return [];
    const text = [words, is_stated && `♩ = ${Math.round(pace)}`].filter(Boolean).join("  ");
    return [svg("text", { class: "tempo-words", x: edges[measure - from][0][0] + 600 * (measure === from), y: top - 90 }, text)];
  });
}

// Chant has no barlines, so a short stroke ends each phrase.
function phraseTicks(piece, heads, frame) {
  return [...heads].filter(([note]) => piece.phrases[note + 1] > piece.phrases[note])
    .map(([, { end, staff }]) => svg("path", { class: "phrase-end", d: `M${end + 120} ${frame.tops[staff] - 90}v360` }));
}

// Measures `from` to `to` as lines that are engraved when they are needed.
function systemLines(piece, { from, to, staves, breaks }, marks, key, pixels, options = {}) {
  const names = options.isNamed === false ? [] : instrumentsOf(piece, staves);
  const [scale, margin] = [scaleFor(pixels, staves) * (options.size ?? 1), marginFor(names, pixels)];
  return (breaks ?? lineBreaks(piece, staves, from, to, pixels / scale - margin)).map((line, place) => {
    const holder = html("div", { class: "line", "data-from": line.from, "data-to": line.to });
    const system = { ...line, staves, withMeter: !place };
    const guess = Math.round((staves.length * 1500 + 700) * scale);
    return lazy(sized(holder, `${key} ${line.from}`, guess), () => {
      const picture = systemPicture(piece, system, marks, { ...options, pixels, scale, names, margin });
      paintSelection(picture, piece, key);
      return picture;
    });
  });
}

function lineOf(score, piece, note) {
  const { from } = writtenPlaces(piece)[note];
  return all(".line", score).find((line) => Number(line.dataset.to) >= from);
}
