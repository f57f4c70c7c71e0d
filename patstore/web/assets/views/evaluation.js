// Stored evaluations and trainings: tables of scores, and curves.

function evaluationView() {
  return [html("h1", {}, "Evaluation and training"), quiet(index.runs.length ? "The newest runs come first." : "Nothing has been evaluated or trained in this warehouse."), index.runs.map(runSection)];
}

function runSection(run) {
  const title = run.stage === "evaluate" ? `Evaluation by ${run.protocol}` : `Training of ${run.model ?? "a model"}`;
  const without = run.exclude.length && `without ${run.exclude.join(", ")}`;
  const losses = ["training", "validation"].map((name) => [name, curves(run.losses, "step", `${name}_loss`)]);
  // Each method has its own scale of distance, and so its own chart.
  const distances = [...Map.groupBy(run.k_distances, (row) => row.method)].map(([name, rows]) =>
    chart("k-distance", "% of points beyond it", [[name, curves(rows, "percent", "distance")]]));
  return html("section", { class: "card run" },
    html("h2", {}, title),
    quiet(sentence([`run ${run.run_id}`, `recipe ${run.pipeline}`, without, run.seed !== null && `seed ${run.seed}`, run.finished])),
    run.scores.length > 0 && scoreTable(run),
    html("div", { class: "grid" },
      run.losses.length > 0 && chart("Loss", "batches", losses),
      distances));
}

function scoreTable({ scores, protocol }) {
  const rows = [...Map.groupBy(scores, (score) => sentence([score.method, score.setting]))];
  const metrics = [...new Set(scores.map((score) => score.metric))];
  function cell(score) {
    if (!score || score.mean === null) return html("td");
    const digits = score.mean < 10 ? 3 : 1;
    const error = score.standard_error !== null && html("span", { class: "quiet" }, ` ±${score.standard_error.toFixed(digits)}`);
    const isShare = scores.every((other) => other.metric !== score.metric || Math.abs(other.mean) <= 1);
    return html("td", {}, score.mean.toFixed(digits), error, isShare && html("div", { class: "share", style: `--share:${score.mean}` }));
  }
  const over = counted(scores[0].sample_size, ...(protocol === "discovery" ? ["family", "families"] : ["fold"]));
  return html("div", { class: "scrolls", tabindex: 0, role: "region", "aria-label": "Scores" },
    html("table", {},
      html("caption", {}, `Mean ± standard error over ${over}.`),
      html("tr", {}, html("th", { scope: "col" }, "method"), metrics.map((metric) => html("th", { scope: "col" }, metric.replaceAll("_", " ").replace("f1", "F1").replace("v measure", "V")))),
      rows.map(([name, own]) =>
        html("tr", {}, html("th", { scope: "row" }, name), metrics.map((metric) => cell(own.find((score) => score.metric === metric)))))));
}

// A curve a fold.
function curves(rows, x, y) {
  const folds = Map.groupBy(rows.filter((row) => row[y] !== null), (row) => row.fold);
  return [...folds.values()].map((fold) => fold.map((row) => [row[x], row[y]]));
}

function ticks(high) {
  const power = 10 ** Math.floor(Math.log10(high / 4));
  const step = power * [1, 2, 5, 10].find((factor) => high / (factor * power) <= 5);
  return Array.from({ length: Math.ceil(high / step) + 1 }, (_, place) => Number((place * step).toPrecision(6)));
}

// Series differ in their dashes as well as their colours.
function chart(title, xLabel, series) {
  const points = series.flatMap(([, lines]) => lines.flat());
  const [xTicks, yTicks] = [0, 1].map((axis) => ticks(Math.max(1e-6, greatest(points.map((point) => point[axis])))));
  const xAt = (value) => 44 + (400 * value) / xTicks.at(-1);
  const yAt = (value) => 220 - (190 * value) / yTicks.at(-1);
  const pen = (place) => ({ stroke: COLOURS[place], "stroke-dasharray": place ? "5 3" : undefined });
  return html("figure", {},
    svg("svg", { class: "chart", viewBox: "0 0 470 262", role: "img", "aria-label": `${title} against ${xLabel}` },
      svg("text", { x: 0, y: 14, class: "name" }, title),
      yTicks.map((value) => [
        svg("path", { class: "rule", d: `M44 ${yAt(value)}h400` }),
        svg("text", { x: 38, y: yAt(value) + 4, "text-anchor": "end" }, value)]),
      xTicks.map((value) => svg("text", { x: xAt(value), y: 237, "text-anchor": "middle" }, value)),
      svg("text", { x: 244, y: 256, "text-anchor": "middle" }, xLabel),
      series.map(([name, lines], place) => [
        svg("path", { d: `M${240 + place * 104} 10h22`, ...pen(place) }),
        svg("text", { x: 268 + place * 104, y: 14 }, name),
        lines.map((line) => svg("path", { d: `M${line.map(([x, y]) => `${xAt(x)} ${yAt(y)}`).join("L")}h0`, ...pen(place) }))])));
}
