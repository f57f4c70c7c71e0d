// Building elements. Text is only ever added as text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const refill = (node, ...children) => (node.replaceChildren(), fill(node, {}, children));
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const classes = (...names) => names.filter(Boolean).join(" ");

const button = (label, onclick, attributes) => html("button", { type: "button", onclick, ...attributes }, label);
const link = (label, place, attributes) => html("a", { href: address(place), ...attributes }, label);
const quiet = (...children) => html("p", { class: "quiet" }, children);
const notice = (...children) => html("p", { class: "notice" }, children);

// `options` are pairs of a value and its label.
function menu(label, options, chosen, onchange) {
  const node = html("select", { "aria-label": label, "data-key": label, onchange: () => onchange?.(node.value) },
    options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)));
  return node;
}

const counted = (number, one, several = one + "s") => `${number.toLocaleString("en")} ${number === 1 ? one : several}`;
const sentence = (parts) => parts.filter(Boolean).join(" · ");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const percent = (share) => (share > 0 && share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const total = (values) => values.reduce((a, b) => a + b, 0);
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, step) => first + step);
const distinct = (values) => [...new Set(values)];
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const isNarrow = (pixels) => pixels < 520;

// The first lane in which a stretch meets no other, which it then takes.
function freeLane(lanes, left, right) {
  let lane = lanes.findIndex((taken) => taken.every(([from, to]) => to <= left || from >= right));
  if (lane < 0) lane = lanes.push([]) - 1;
  lanes[lane].push([left, right]);
  return lane;
}

function say(text, ...actions) {
  refill(byId("message"), text && [html("span", {}, text), actions, button("×", () => say(""), { "aria-label": "Dismiss" })]);
}

// Makes a picture one tab stop, in which the arrow keys step through `items`.
function withArrowKeys(picture, items) {
  items.forEach((item, place) => item.setAttribute("tabindex", place ? -1 : 0));
  picture.addEventListener("keydown", (event) => {
    const place = items.indexOf(document.activeElement);
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity }[event.key];
    if (place < 0 || !step) return;
    event.preventDefault();
    items[clamp(place + step, 0, items.length - 1)].focus();
  });
  return picture;
}
