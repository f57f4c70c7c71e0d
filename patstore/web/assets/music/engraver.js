// Verovio, which engraves some measures of some staves as one system. Lengths are in its units: 180 a staff space.

const SPACE = 180;
const HEAD = 226;
const MOST_KEPT = 800; // Systems.
const ENGRAVING = {
  inputFrom: "mei", breaks: "encoded", header: "none", footer: "none", mnumInterval: 0, smuflTextFont: "none",
  svgViewBox: true, svgFormatRaw: true, svgRemoveXlink: true, adjustPageHeight: true, pageHeight: 60000,
  pageMarginTop: 0, pageMarginBottom: 0, pageMarginLeft: 0, pageMarginRight: 0,
  spacingLinear: 0.22, spacingNonLinear: 0.55, spacingSystem: 0, minLastJustification: 0,
  lyricSize: 4, lyricWordSpace: 1.6,
};
const SPACING = { spacingStaff: 7, leftMarginRightBarLine: 1, rightMarginLeftBarLine: 1 }; // A system may have its own.
const engraver = { toolkit: null, systems: new Map(), outlines: new Map() };

async function startEngraver() {
  document.head.append(html("script", {}, await unpacked("engraver").text()));
  await new Promise((resolve) => (verovio.module.onRuntimeInitialized = resolve));
  verovio.enableLog(verovio.LOG_OFF);
  engraver.toolkit = new verovio.toolkit();
  engraver.toolkit.setOptions(ENGRAVING);
  drawSoon();
}

const meiDocument = (staffGroup, section) =>
  '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><meiHead/><music><body><mdiv><score>' +
  `<scoreDef>${staffGroup}</scoreDef><section><pb/>${section}</section></score></mdiv></body></music></mei>`;

const signsAt = (piece, staff, measure) => piece.signatures[piece.staves[staff].signatures[measure]] ?? [];

// Staves of one instrument get a brace, and several instruments a bracket.
function staffGroup(piece, staves, from, withMeter) {
  const groups = [...Map.groupBy(staves, (staff) => piece.staves[staff].part).values()].map((own) => {
    const definitions = own.map((staff) => {
      const [clef, key, meter] = signsAt(piece, staff, from);
      const isMetered = withMeter || meter !== signsAt(piece, staff, from - 1)[2];
      return `<staffDef n="${staves.indexOf(staff) + 1}" lines="5">${clef}${key}${isMetered ? meter : ""}</staffDef>`;
    });
    return own.length > 1 ? `<staffGrp symbol="brace" bar.thru="true">${definitions.join("")}</staffGrp>` : definitions[0];
  });
  const isEnsemble = groups.length > 1 && groups.length === staves.length;
  return `<staffGrp${isEnsemble ? ' symbol="bracket"' : ""}>${groups.join("")}</staffGrp>`;
}

// A tie that crosses an edge of the system is drawn as far as that edge.
function tiesMei(piece, staff, number, measure, { from, to }) {
  const { layers, ties } = piece.staves[staff];
  const endsIn = (place, id) => layers[place].includes(`xml:id="${id}"`);
  const pairs = (place) => [...(ties[place] ?? "").matchAll(/<tie startid="#([^"]+)" endid="#([^"]+)"\/>/g)];
  const arriving = measure === from ? pairs(from - 1).filter(([, , end]) => endsIn(from, end)) : [];
  return [
    ...arriving.map(([, , end]) => `<tie staff="${number}" tstamp="0" endid="#${end}"/>`),
    ...pairs(measure).map(([tie, start, end]) => (measure < to || endsIn(to, end) ? tie : `<lv startid="#${start}"/>`)),
  ].join("");
}

function systemMei(piece, system) {
  const { from, to, staves, withMeter } = system;
  const measures = range(from, to).map((measure) => {
    const changed = (staff, at, kind) => (at > from && at <= to && signsAt(piece, staff, at)[kind] !== signsAt(piece, staff, at - 1)[kind] ? signsAt(piece, staff, at)[kind] : "");
    const changes = staves.map((staff) => changed(staff, measure, 1) + changed(staff, measure, 2));
    const definitions = changes.map((signs, place) => signs && `<staffDef n="${place + 1}">${signs}</staffDef>`).join("");
    const content = staves.map((staff, place) => {
      const layers = piece.staves[staff].layers[measure].replace("</layer>", `${changed(staff, measure + 1, 0)}$&`); // A new clef precedes its barline.
      return `<staff n="${place + 1}">${layers}</staff>`;
    });
    const ties = staves.map((staff, place) => tiesMei(piece, staff, place + 1, measure, system));
    return `${definitions && `<scoreDef><staffGrp>${definitions}</staffGrp></scoreDef>`}<measure right="${piece.barlines[measure]}">${content.join("")}${ties.join("")}</measure>`;
  });
  return meiDocument(staffGroup(piece, staves, from, withMeter), measures.join(""));
}

// One that has been engraved, by its SMuFL code. Each has its own outline, since Firefox doesn't print shared ones.
const glyph = (code, transform) => svg("path", { "data-glyph": code, d: engraver.outlines.get(code), transform: `${transform} scale(1,-1)` });

// A fresh copy of the engraving, in which notes have `data-note`. Verovio escapes the lyrics, which are its only text.
function engraved(mei, width, options = {}) {
  const key = `${width} ${Object.values(options)} ${mei}`;
  if (!engraver.systems.has(key)) {
    const { toolkit } = engraver;
    toolkit.setOptions({ pageWidth: clamp(Math.round(width / 10), 100, 100000), ...SPACING, ...options });
    toolkit.loadData(mei);
    const holder = html("template");
    holder.innerHTML = toolkit.renderToSVG(1);
    for (const { id, firstChild } of all("defs > g", holder.content)) engraver.outlines.set(id.slice(0, 4), firstChild.getAttribute("d"));
    const picture = holder.content.querySelector(".definition-scale");
    for (const use of all("use", picture)) use.replaceWith(glyph(use.getAttribute("href").slice(1, 5), use.getAttribute("transform")));
    for (const node of all("[id]", picture)) {
      if (node.classList.contains("note")) node.dataset.note = node.id.match(/\d+/)[0];
      node.removeAttribute("id");
    }
    picture.firstElementChild.removeAttribute("class");
    all(".mNum, .pageMilestone, .pageMilestoneEnd, .systemMilestone, .systemMilestoneEnd", picture).forEach((node) => node.remove());
    if (engraver.systems.size >= MOST_KEPT) engraver.systems.delete(engraver.systems.keys().next().value);
    engraver.systems.set(key, { height: Number(picture.getAttribute("viewBox").split(" ")[3]), content: picture.firstElementChild });
  }
  const { height, content } = engraver.systems.get(key);
  return { height, content: document.importNode(content, true) };
}

// About the room that each measure takes on these staves, so that lines can be broken before any is engraved.
function measureWidths(piece, staves) {
  const known = (piece.widths ??= new Map());
  if (!known.has(String(staves))) {
    const starts = piece.barlines.map((_, measure) => new Set([piece.edges[measure]]));
    writtenPlaces(piece).forEach(({ staff, from }, note) => {
      if (staves.includes(staff)) starts[from].add(Math.max(piece.edges[from], Math.round(piece.onsets[note] * 24) / 24));
    });
    known.set(String(staves), starts.map((times, measure) => {
      const edges = [...times, piece.edges[measure + 1]].sort((a, b) => a - b);
      const gaps = edges.slice(1).map((time, place) => Math.max(345, 500 * Math.min(8, time - edges[place]) ** 0.55));
      const widths = staves.map((staff) => {
        const mei = piece.staves[staff].layers[measure];
        const count = (pattern) => mei.match(pattern)?.length ?? 0;
        const words = [...mei.matchAll(/<syl[^>]*>([^<]*)/g)].map(([, text]) => 135 * text.length + 170);
        const isChanged = measure > 0 && piece.staves[staff].signatures[measure] !== piece.staves[staff].signatures[measure - 1];
        const signs = 190 * count(/ accid=/g) + 170 * count(/<rest /g) + 90 * count(/ dots=/g) + 600 * isChanged;
        return Math.max(total(gaps) + signs, total(words));
      });
      return greatest(widths) + 230;
    }));
  }
  return known.get(String(staves));
}

function openingWidth(piece, staves, measure, withMeter) {
  const signs = staves.map((staff) => signsAt(piece, staff, measure));
  const accidentals = greatest(signs.map(([, key]) => Number(key.match(/\d/)[0])));
  return 620 + 200 * accidentals + (withMeter && signs[0][2] ? 480 : 0) + (staves.length > 1 ? 250 : 0);
}

// Divides measures into as few systems as fit, of lengths as even as may be.
function lineBreaks(piece, staves, from, to, width) {
  const widths = measureWidths(piece, staves).slice(from, to + 1);
  const room = width - openingWidth(piece, staves, from, false);
  const best = [{ cost: 0 }];
  for (let end = 1; end <= widths.length; end++) {
    for (let start = end - 1, used = 0; start >= 0; start--) {
      used += widths[start];
      if (used > room && start < end - 1) break;
      const cost = best[start].cost + 1 + (1 - used / room) ** 2;
      if (!best[end] || cost < best[end].cost) best[end] = { cost, start };
    }
  }
  const lines = [];
  for (let end = widths.length; end; end = best[end].start) lines.unshift({ from: from + best[end].start, to: from + end - 1 });
  return lines;
}
