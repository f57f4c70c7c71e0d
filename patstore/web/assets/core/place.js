// Where the reader is. The address names the view, and each step of the history remembers how far it was read.

const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (place) => "#" + new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined));

// `lengths` are those of the lists that were made longer, and `heights` those of music that was drawn.
const unread = () => ({ top: 0, width: innerWidth, lengths: {}, heights: {}, ranking: [0, 0] });
let reading = unread();
let [shownHash, visitedHash] = [null, null]; // They differ until a new address has been drawn.
let noting;

function noteReading() {
  if (shownHash === null || isPrinting()) return;
  for (const node of all("[data-size]:not(:empty, .undrawn)")) reading.heights[node.dataset.size] = node.getBoundingClientRect().height;
  const ranking = document.querySelector(".ranking");
  Object.assign(reading, { top: scrollY, ranking: ranking ? [ranking.scrollLeft, ranking.scrollTop] : [0, 0] });
  if (location.hash === shownHash) history.replaceState(reading, "");
}

// The first line of music on the screen. Its key ends in its first measure.
function lineBeingRead() {
  const line = scrollY > 0 && all("section .line[data-from]").find((node) => node.getBoundingClientRect().bottom > 0);
  return line && { name: line.dataset.size.replace(/\d+$/, ""), from: Number(line.dataset.from), top: line.getBoundingClientRect().top };
}

// At another width the lines break elsewhere, so the one that has the same music takes the place of `earlier`.
function returnToReading(earlier) {
  reading.isCarried = false;
  document.querySelector(".ranking")?.scrollTo(...reading.ranking);
  scrollTo(0, reading.top);
  const isSame = ({ dataset }) => dataset.size.replace(/\d+$/, "") === earlier.name && Number(dataset.to) >= earlier.from;
  const line = earlier && earlier.top < 200 && all("section .line[data-from]").find(isSame);
  if (line) scrollBy(0, line.getBoundingClientRect().top - earlier.top);
}

// Changes the address of the view that is shown, with no new step in the history.
function amendAddress(changes) {
  if (location.hash !== shownHash) return;
  history.replaceState(reading, "", address({ ...route(), ...changes }));
  shownHash = visitedHash = location.hash;
}

history.scrollRestoration = "manual";
addEventListener("scroll", () => (clearTimeout(noting), (noting = setTimeout(noteReading, 120))), true);
addEventListener("click", (event) => event.target.closest?.("a") && noteReading(), true);
addEventListener("beforeunload", noteReading);

// A long list, shown a part at a time. All of it is printed, unless its items have to be `fetched` first.
function paged(name, items, size, render, { className = name, tag = "div", wrap = (list) => list, fetched = false } = {}) {
  const list = html(tag, { class: className });
  const more = button("", showMore, { class: "more", "data-key": `more ${name}` });
  const unprinted = html("p", { class: "unprinted" });
  function showUpTo(length) {
    const added = items.slice(list.children.length, length).map((item, place) => render(item, list.children.length + place));
    const left = (items.length - fill(list, {}, added).children.length).toLocaleString("en");
    more.hidden = unprinted.hidden = left === "0";
    more.textContent = `Show more (${left} left)`;
    unprinted.textContent = `${left} more aren't printed. To print them, first choose “Show more”.`;
    return added[0];
  }
  function showMore() {
    showUpTo((reading.lengths[name] = list.children.length + size))?.querySelector("a, button")?.focus({ preventScroll: true });
    layOut();
    noteReading();
  }
  showUpTo(Math.max(size, reading.lengths[name] ?? 0));
  const node = html("div", { class: "unfolds" }, wrap(list), more, unprinted);
  return Object.assign(node, { unfold: () => fetched || showUpTo(Infinity) });
}
