// The map: where each motif falls. Variants have a row each, and a piece has a bar axis and a row a voice.

const KINDS = ["theme", "motif", "section"];
const smallestBlock = (pixels) => (isNarrow(pixels) ? 26 : 16);

function mapView(family, chosen) {
  const shown = family.motifs.filter((motif) => motif === chosen || motif.verdict !== "trivial");
  const occurrencesIn = (piece) => family.occurrencesIn(piece).filter(({ motif }) => shown.includes(motif));
  const choice = (motif) =>
    link([badge(motif), html("span", {}, withSigns(motif.name))], { family: family.family, view: "map", motif: motif.key }, { "aria-current": motif === chosen });
  if (family.piece_count === 1) {
    const [piece] = family.pieces;
    return [
      html("div", { class: "title" }, quiet("First the whole piece, and then its voices. Choose a block to see it in the score."), figureButtons({ piece: piece.id })),
      html("div", { class: "card form" }, formRows(piece, shown, chosen, choice)),
      fitted(html("div", { class: "card" }), (pixels) => pieceStrips(piece, occurrencesIn(piece), chosen, pixels)),
    ];
  }
  function row(song) {
    const name = sentence([song.piece.songs.length > 1 ? song.piece.id : song.id, voiceName(song)]);
    const place = { family: family.family, motif: chosen?.key, view: "songs", song: song.id };
    const blocks = occurrencesIn(song.piece).filter((one) => one.song === song).map((one) => [one, ...timeOf(song.piece, notesOf(one))]);
    const [start, end] = timeOf(song.piece, song.piece.voices ? [...song.piece.onsets.keys()] : song.notes);
    return mapRow(link(name, place, { title: pieceName(song.piece) }), track(blocks, start, end, chosen));
  }
  return [
    quiet("Each row is a song, from start to end. Choose a block to see it in the score."),
    html("div", { class: "legend" }, shown.map(choice)),
    html("div", { class: "card" }, paged("map", [...family.songs.values()], 100, row)),
  ];
}

const mapRow = (name, content, className) => html("div", { class: classes("map-row", className) }, html("div", { class: "name" }, name), content);

// `blocks` are occurrences, each with its start and end. None is too small to tap, and none lies on another.
function track(blocks, start, end, chosen) {
  return fitted(html("div", { class: "track" }), (pixels) => {
    const [lanes, smallest] = [[], smallestBlock(pixels)];
    const x = (time) => (pixels * (clamp(time, start, end) - start)) / (end - start);
    const links = blocks.map(([occurrence, from, to]) => {
      const { motif } = occurrence;
      const width = Math.max(smallest, x(to) - x(from));
      const left = Math.min(x(from), pixels - width);
      const label = `${capitalised(motif.kind)} ${motif.label} in ${citation(occurrence)}`;
      const node = link(width > 70 && motif.kind !== "motif" ? `${motif.kind} ${motif.label}` : motif.label, scorePlace(occurrence), {
        class: classes("block", `a-${motif.kind}`, motif === chosen && "chosen"), title: label, "aria-label": label,
        style: `${colouring(motif)};left:${(100 * left) / pixels}%;width:${(100 * width) / pixels}%;--lane:${freeLane(lanes, left + 0.5, left + width - 0.5)}`,
      });
      return { left, node };
    });
    const inOrder = links.sort((a, b) => a.left - b.left).map(({ node }) => node);
    return withArrowKeys(html("div", { class: "lanes", style: `--lanes:${lanes.length || 1}` }, inOrder), inOrder);
  });
}

// Bar numbers, as many as there is room for. A piece without bars has its quarter notes.
function barAxis(piece, from, to) {
  const [start, end] = [piece.edges[from], piece.edges[to + 1]];
  const isBarred = piece.numbers.some((number) => number !== null);
  const node = fitted(html("div", { class: "axis" }), (pixels) => {
    const step = [1, 2, 4, 5, 10, 20, 50, 100, 200, 500].find((bars) => (bars * pixels) / (to - from + 1) >= 34) ?? 1000;
    let free = 0;
    return range(from, to).map((measure) => {
      const [number, share] = [piece.numbers[measure], (piece.edges[measure] - start) / (end - start)];
      const isDue = !isBarred || (number > 0 && number !== piece.numbers[measure - 1] && (number % step === 0 || number === 1 || measure === from));
      if (!isDue || share * pixels < free || (1 - share) * pixels < 22) return null;
      free = share * pixels + (isBarred ? 26 : 50);
      return html("span", { style: `left:${100 * share}%` }, isBarred ? number : Math.round(piece.edges[measure]));
    });
  });
  return mapRow(isBarred ? "bar" : piece.has_rhythm ? "quarter note" : "note", node, "axis-row");
}

// The whole piece at a glance: a row a pattern, by kind.
function formRows(piece, motifs, chosen, choice) {
  const [start, end] = [piece.edges[0], piece.edges.at(-1)];
  function row(motif) {
    const ticks = motif.occurrences.map((occurrence) => {
      const [from, to] = timeOf(piece, notesOf(occurrence)).map((time) => (100 * (time - start)) / (end - start));
      return html("span", { style: `left:${from}%;width:${to - from}%` });
    });
    return mapRow(choice(motif), html("div", { class: classes("ticks", `a-${motif.kind}`, motif === chosen && "chosen"), style: colouring(motif) }, ticks));
  }
  return [
    barAxis(piece, 0, piece.numbers.length - 1),
    KINDS.map((kind) => [kind, motifs.filter((motif) => motif.kind === kind)]).map(([kind, own]) => own.length > 0 && [html("h4", {}, `${capitalised(kind)}s`), own.map(row)]),
  ];
}

// The piece in strips, like systems, that are short enough for a motif to be a block of its own width.
function pieceStrips(piece, occurrences, chosen, pixels) {
  const rows = new Map([["Sections", []], ...piece.songs.map((song) => [song, []])]);
  for (const occurrence of occurrences) {
    const notes = notesOf(occurrence);
    if (occurrence.motif.kind === "section") rows.get("Sections").push([occurrence, ...timeOf(piece, notes)]);
    else for (const [song, own] of Map.groupBy(notes, (note) => songOf(piece, note))) {
      if (own.length > 1 || song === occurrence.song) rows.get(song).push([occurrence, ...timeOf(piece, own)]);
    }
  }
  const lengths = [...rows.values()].flat().map(([, from, to]) => to - from).sort((a, b) => a - b);
  const perStrip = (0.8 * pixels * lengths[Math.floor(lengths.length / 5)]) / smallestBlock(pixels);
  const measures = piece.numbers.length;
  const count = clamp(Math.ceil((piece.edges.at(-1) - piece.edges[0]) / perStrip), 1, Math.ceil(measures / 2));
  return range(0, count - 1).map((strip) => {
    const [from, to] = [strip, strip + 1].map((edge) => Math.round((edge * measures) / count));
    const [start, end] = [piece.edges[from], piece.edges[to]];
    const voices = [...rows].filter(([song, blocks]) => blocks.length || song.piece).map(([song, blocks]) => {
      const own = blocks.filter(([, opens, closes]) => opens < end && closes > start);
      return (own.length > 0 || !isNarrow(pixels)) && mapRow(song.piece ? capitalised(voiceName(song) || "melody") : song, track(own, start, end, chosen));
    });
    return html("div", { class: "strip" }, barAxis(piece, from, to - 1), voices);
  });
}
