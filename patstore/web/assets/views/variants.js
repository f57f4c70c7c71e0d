// A family's variants as `compare` aligns them: stacked note above note, and as a tree.

const COLUMN = 640; // In the engraving's units.
const CLEFS = { treble: { glyph: "E050", y: 540, top: 38 }, bass: { glyph: "E062", y: 180, top: 26 } }; // `top` is the top line's step.
const GLYPH_SAMPLE =
  '<measure><staff n="1"><layer n="1"><note xml:id="n0" pname="f" oct="4" dur="4" accid="s"/><clef shape="F" line="4"/>' +
  '<note xml:id="n1" pname="b" oct="3" dur="4" accid="f"/></layer></staff></measure>';

async function withVariants(family, show) {
  const variants = await loadPart("variants", family);
  if (variants?.songs) return show(variants);
  return notice(variants?.refusal ?? [
    "A large report stacks only its largest families. For this one, use ", html("code", {}, "patstore serve"), " or ", html("code", {}, "patstore report --family NAME"), ".",
  ]);
}

const variantsView = (family, chosen) => withVariants(family, ({ songs: rows, columns }) => {
  const staves = rows.map(({ song_id, names, pitches, transposition, columns: places }) => {
    const song = family.songs.get(song_id);
    const lit = new Set(chosen?.occurrences.filter((one) => one.song === song).flatMap(({ first, last }) => range(first, last)));
    const bar = (note) => song.piece.bars[song.notes[note]];
    const cells = new Map(places.map((column, note) =>
      [column, { name: names[note], agreed: columns[column].consensus, pitch: pitches[note], isLit: lit.has(note), opensBar: note > 0 && bar(note) !== bar(note - 1) }]));
    const moved = transposition ? ` (${transposition > 0 ? "+" : "−"}${Math.abs(transposition)})` : "";
    return { name: song_id + moved, cells, place: { family: family.family, motif: chosen?.key, view: "songs", song: song_id } };
  });
  const agreed = new Map(columns.flatMap(({ consensus_name }, column) => (consensus_name ? [[column, { name: consensus_name }]] : [])));
  const pitches = rows.flatMap((row) => row.pitches);
  const clef = total(pitches) / pitches.length < 58 ? CLEFS.bass : CLEFS.treble;
  function systems(pixels) {
    const scale = SCALE * 0.8;
    const margin = isNarrow(pixels) ? 0 : marginFor([{ name: "Agreement" }, ...staves], pixels);
    const count = Math.ceil(columns.length / Math.max(4, Math.floor((pixels / scale - margin - 800) / COLUMN)));
    const size = Math.ceil(columns.length / count);
    return range(0, Math.ceil(columns.length / size) - 1).map((system) => {
      const shown = range(system * size, Math.min(columns.length, (system + 1) * size) - 1);
      const line = (key, height, draw) => lazy(sized(html("div", { class: "line" }), `${key} ${system}`, height * scale), () => {
        engraved(meiDocument('<staffGrp><staffDef n="1" lines="5"><clef shape="G" line="2"/></staffDef></staffGrp>', GLYPH_SAMPLE), 9000);
        const width = margin + 800 + size * COLUMN;
        return svg("svg", { class: "system stacked", viewBox: `${-margin} ${-height + 1180} ${width} ${height}`, width: width * scale }, draw());
      });
      return html("div", { class: "strip", style: chosen && colouring(chosen) },
        line("consensus", 2700, () => [stabilityBars(shown.map((column) => columns[column].stability), margin), columnStaff({ name: "Consensus", cells: agreed }, shown, clef, margin)]),
        staves.map((staff) => line(staff.name, margin ? 1620 : 1850, () => columnStaff(staff, shown, clef, margin))));
    });
  }
  return [
    html("div", { class: "title" },
      quiet("The variants in one key, like beside like, with notes that correspond in one column. The bars on top show how many agree. A note is red where it " +
        "departs from the consensus, and grey where most songs have none. An accidental holds for its own note only.", chosen && ` Motif ${chosen.label} is tinted.`),
      figureButtons({ variants: family.family })),
    html("div", { class: "card" }, fitted(html("div", { class: "variants" }), systems)),
  ];
});

const columnX = (place) => 1080 + place * COLUMN;
const glyphAt = (code, x, y) => glyph(code, `translate(${x} ${y}) scale(0.72)`);

function stabilityBars(shares, margin) {
  return svg("g", { class: "stability" },
    margin > 0 && svg("text", { class: "instrument", x: -140, y: -750, "text-anchor": "end" }, "Agreement"),
    shares.map((share, place) => svg("rect", { x: columnX(place) - 90, y: -600 - 800 * share, width: HEAD + 180, height: 800 * share }, svg("title", {}, `${percent(share)} agree`))));
}

function columnStaff({ name, cells, place }, shown, clef, margin) {
  const right = columnX(shown.length) - 280;
  const notes = shown.map((column, at) => {
    if (!cells.has(column)) return null;
    const { name: note, agreed, pitch, isLit, opensBar } = cells.get(column);
    const [, step, signs, octave] = note.match(/([A-G])([#b]*)(-?\d+)/);
    const [x, below] = [columnX(at), clef.top - "CDEFGAB".indexOf(step) - 7 * octave];
    const ledgers = range(Math.min(0, Math.ceil(below / 2)), Math.max(4, Math.floor(below / 2))).filter((line) => line < 0 || line > 4);
    return [
      isLit && svg("rect", { class: "tint", fill: "var(--motif)", x: x - 260, y: -200, width: COLUMN, height: 1120 }),
      opensBar && svg("path", { class: "faint", d: `M${x - 270} 0v720` }),
      ledgers.map((line) => svg("path", { class: "faint", d: `M${x - 50} ${line * SPACE}h${HEAD + 100}` })),
      svg("g", { class: classes("head", agreed === null ? "extra" : agreed !== pitch && "differs"), "data-column": column },
        [...signs].map((sign, count) => glyphAt(sign === "#" ? "E262" : "E260", x - 200 - 150 * count, (below * SPACE) / 2)),
        glyphAt("E0A4", x, (below * SPACE) / 2)),
    ];
  });
  const label = svg("text", { class: "instrument", ...(margin ? { x: -140, y: 460, "text-anchor": "end" } : { x: 700, y: -330 }) }, name);
  return [
    svg("path", { class: "faint", d: range(0, 4).map((line) => `M0 ${line * SPACE}H${right}`).join("") }),
    glyphAt(clef.glyph, 90, clef.y), notes, place ? svg("a", { href: address(place) }, label) : label,
  ];
}

const treeView = (family, chosen) => withVariants(family, ({ songs: rows, joins }) => {
  const highest = greatest(joins.map(([, , height]) => height)) || 1;
  const x = (height) => 2 + 98 * (1 - height / highest);
  const tips = rows.map((_, leaf) => ({ x: x(0), y: leaf + 0.5 }));
  const forks = joins.map(([one, other, height]) => {
    const [upper, lower] = [tips[one], tips[other]];
    tips[one] = { x: x(height), y: (upper.y + lower.y) / 2 };
    return `M${upper.x} ${upper.y}H${x(height)}V${lower.y}H${lower.x}`;
  });
  function leaf({ song_id }) {
    const { title } = family.songs.get(song_id).piece;
    return html("div", { class: "leaf", title }, link(song_id, { family: family.family, motif: chosen?.key, view: "songs", song: song_id }), title && html("span", {}, title));
  }
  const marks = ticks(highest).filter((height) => height <= highest).map((height) => html("span", { style: `left:${x(height)}%` }, height));
  return [
    html("div", { class: "title" },
      quiet("Songs that join further to the right are more alike. The scale is the share of their notes that differ. The tree shows likeness, and not descent."),
      figureButtons({ tree: family.family })),
    html("div", { class: "card tree", style: `--leaves:${rows.length}` },
      html("div", { class: "axis" }, marks), html("div"),
      svg("svg", { viewBox: `0 0 100 ${rows.length}`, preserveAspectRatio: "none", role: "img", "aria-label": "The tree of variants" }, svg("path", { d: forks.join("") })),
      html("div", {}, rows.map(leaf))),
  ];
});
