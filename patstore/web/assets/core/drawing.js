// Music is laid out at once, and engraved a line at a time as it comes near the screen, or all of it for print.

const NEAR = 700; // Pixels.
const SLICE = 25; // Milliseconds of engraving between two chances for a click.
let nextSlice = null;

const isPrinting = () => document.body.classList.contains("printing");

// `arrange` fills the node, given its width, once that is known.
function fitted(node, arrange) {
  node.classList.add("fitted", "unfitted");
  return Object.assign(node, { arrange });
}

// Until it is filled, a node keeps the height that it had when it was last seen, so that the reader keeps their place.
function sized(node, key, guess) {
  const height = (!isPrinting() && reading.heights[key]) || guess;
  return fill(node, { "data-size": key, style: `--height:${height}px` }, []);
}

function lazy(node, draw) {
  node.classList.add("undrawn");
  return Object.assign(node, {
    draw() {
      if (!node.classList.contains("undrawn")) return;
      node.classList.remove("undrawn");
      refill(node, draw());
    },
  });
}

// A place for what has still to be fetched.
function awaited(key, guess, loading, render) {
  const node = sized(html("div", { class: "awaited" }), key, guess);
  loading.then(render).catch((error) => quiet(error.message)).then((content) => (refill(node, content), layOutSoon()));
  return node;
}

function layOut() {
  for (let nodes; (nodes = all(".unfitted")).length; ) {
    const widths = nodes.map((node) => node.clientWidth || 300);
    nodes.forEach((node, place) => {
      node.classList.remove("unfitted");
      refill(node, node.arrange(widths[place]));
    });
  }
  drawSoon();
}

function layOutSoon() {
  layOutSoon.timer ??= setTimeout(() => ((layOutSoon.timer = null), layOut()));
}

function drawSoon() {
  nextSlice ??= setTimeout(() => ((nextSlice = null), drawNear()));
}

function drawNear(milliseconds = SLICE) {
  if (!engraver.toolkit) return;
  const end = performance.now() + milliseconds;
  const away = ({ top, bottom, left, right }) => Math.max(0, top - innerHeight, -bottom, left - innerWidth, -right);
  const near = all(".undrawn").map((node) => [away(node.getBoundingClientRect()), node]).filter(([pixels]) => pixels < NEAR);
  for (const [, node] of near.sort(([one], [other]) => one - other)) if (performance.now() < end) node.draw();
  if (near.length) drawSoon();
}

addEventListener("scroll", drawSoon, true);

// The browser prints what is there when this returns, so the page takes the paper's width first.
addEventListener("beforeprint", () => {
  noteReading();
  document.body.classList.add("printing");
  all(".unfolds").forEach((node) => node.unfold());
  all(".fitted").forEach((node) => node.classList.add("unfitted"));
  layOut();
  if (engraver.toolkit) all(".undrawn").filter((node) => node.offsetParent).forEach((node) => node.draw());
});

addEventListener("afterprint", () => render());
