// The embedding as a plot. Pointing at a passage shows it in notation beside the plot, and a click keeps it there.

async function embeddingView(family, chosen, place) {
  const occurrences = new Map();
  for (const motif of family.motifs.toReversed().concat(chosen ?? [])) {
    for (const occurrence of motif.occurrences) occurrences.set(keyOf(occurrence), occurrence);
  }
  const points = (await loadPart("points", family)).filter(([id, , last]) => family.songs.get(id)?.notes.length > last).map(([id, first, last, x, y]) => {
    const passage = { song: family.songs.get(id), first, last };
    return { passage: occurrences.get(keyOf(passage)) ?? passage, x, y };
  });
  if (!points.length) return quiet("This family has too few passages for a plot.");
  const preview = html("div", { class: "preview" });
  let [pinned, piles] = [place.point, []];

  function show(pile, point = pile.points[0]) {
    const { passage } = point;
    const at = pile.points.indexOf(point);
    const step = (label, text, by) => button(text, () => pin(pile, pile.points.at((at + by) % pile.points.length), label), { "aria-label": label, "data-key": label });
    const card = passageCard(passage, passage.motif?.colour ?? "#444", { isInPiece: family.piece_count === 1 });
    card.querySelector("a").href = address(scorePlace(passage, { motif: (passage.motif ?? chosen)?.key }));
    piles.forEach((other) => other.node.classList.toggle("shown", other === pile));
    preview.classList.toggle("pinned", Boolean(pinned));
    refill(preview,
      html("div", { class: "title" },
        html("h3", {}, passage.motif ? [badge(passage.motif), withSigns(passage.motif.name)] : "In no motif"),
        html("div", { class: "actions" },
          pile.points.length > 1 && [step("The previous passage here", "‹", -1), `${at + 1} of ${pile.points.length} here`, step("The next passage here", "›", 1)],
          pinned && button("Unpin", () => (amendAddress({ point: (pinned = undefined) }), show(pile, point)), { class: "slight" }))),
      card);
    layOutSoon();
  }
  function pin(pile, point = pile.points[0], focused) {
    amendAddress({ point: (pinned = keyOf(point.passage)) });
    show(pile, point);
    all("button", preview).find((node) => focused && node.dataset.key === focused)?.focus();
  }
  function arrange(pixels) {
    const cell = isNarrow(pixels) && innerWidth < 860 ? 27 : 23;
    piles = piled(points, chosen, Math.floor(pixels / cell));
    for (const pile of piles) {
      const { motif } = pile.points[0].passage;
      const label = `${motif ? `Motif ${motif.label}` : "In no motif"}: ${pile.points.length > 1 ? counted(pile.points.length, "passage") : citation(pile.points[0].passage)}`;
      const radius = motif ? cell / 2 - 2.5 : Math.min(7, 2 + Math.sqrt(pile.points.length));
      pile.node = svg("g", {
        class: classes("point", !motif && "other", motif === chosen && "chosen"), style: motif && colouring(motif), "data-count": pile.points.length,
        transform: `translate(${(pile.column + 0.5) * cell} ${(pile.row + 0.5) * cell})`, role: "button", "aria-label": label,
        onpointerenter: () => pinned || show(pile), onfocus: () => pinned || show(pile), onclick: () => pin(pile),
        onkeydown: (event) => event.key === "Enter" && pin(pile),
      },
      svg("rect", { x: -cell / 2, y: -cell / 2, width: cell, height: cell, rx: 6 }),
      motif && pile.points.length > 1 && svg("circle", { r: radius, cx: 2, cy: 2 }),
      svg("circle", { r: radius }), motif && svg("text", {}, motif.label));
    }
    const holds = (pile, key) => pile.points.find(({ passage }) => keyOf(passage) === key);
    if (!piles.some((pile) => holds(pile, pinned))) pinned = undefined;
    const key = pinned ?? (chosen && keyOf(chosen.prototype));
    const first = piles.find((pile) => holds(pile, key)) ?? piles[0];
    show(first, holds(first, key));
    const [width, height] = ["column", "row"].map((axis) => (greatest(piles.map((pile) => pile[axis])) + 1) * cell);
    const plot = svg("svg", { class: "plot", viewBox: `0 0 ${width} ${height}`, width, role: "group", "aria-label": "The embedding" }, piles.map(({ node }) => node));
    return withArrowKeys(plot, piles.map(({ node }) => node));
  }
  return [
    quiet("Passages that the model finds alike lie close together, on the two principal axes of its space. Grey dots are a sample of the " +
      "other candidates, and a doubled circle holds several passages. Point at one to see it, and click to keep it."),
    html("div", { class: "embedding" }, html("div", { class: "card" }, fitted(html("div"), arrange)), preview),
  ];
}

// A motif's points that share a cell of a grid make one pile, and a pile whose cell is taken moves to the nearest free one.
function piled(points, chosen, columns) {
  const [left, top] = [least(points.map(({ x }) => x)), least(points.map(({ y }) => y))];
  const size = 1001 / columns;
  const order = ({ passage: { motif } }) => (!motif ? Infinity : motif === chosen ? 0 : Number(motif.label));
  const groups = Map.groupBy(points.toSorted((a, b) => order(a) - order(b) || 0), (point) => {
    const coarse = point.passage.motif || columns > 20 ? size : 2 * size;
    return [order(point), Math.floor((point.x - left) / coarse), Math.floor((point.y - top) / coarse)].join();
  });
  const taken = new Set();
  return [...groups.values()].map((own) => {
    const [x, y] = [(own[0].x - left) / size - 0.5, (own[0].y - top) / size - 0.5];
    for (let reach = 1; ; reach++) {
      const cells = range(Math.max(0, Math.round(y) - reach), Math.round(y) + reach)
        .flatMap((row) => range(Math.max(0, Math.round(x) - reach), Math.min(columns - 1, Math.round(x) + reach)).map((column) => ({ column, row })))
        .filter(({ column, row }) => !taken.has(row * columns + column));
      const [cell] = cells.sort((a, b) => Math.hypot(a.column - x, a.row - y) - Math.hypot(b.column - x, b.row - y));
      if (cell && taken.add(cell.row * columns + cell.column)) return { ...cell, points: own };
    }
  });
}
