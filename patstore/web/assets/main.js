// The masthead, and drawing the view that the address names.

const PAGES = {
  songs: catalogueView, formulas: formulasView, marks: marksView, collect: collectView, evaluation: evaluationView,
  ...(isLive && { search: searchView, moves: movesView }),
};
const LONGEST_PRESS = 2000; // Milliseconds. A scrollbar may report no release.
const tempo = tempoControl();
let [shownPlace, shownKeys] = [{}, null];
let [drawings, visit, shownVisit] = [0, 0, -1]; // A visit is a step of the history.
let released = Promise.resolve();

function masthead(place) {
  const page = (name, label) => link(label, { page: name }, { "aria-current": place.page === name && !place.family, "data-key": `page ${name}` });
  const marks = currentMarks();
  return [
    link("patstore", {}, { class: "brand" }),
    html("nav", { "aria-label": "Pages" },
      page(undefined, "Families"),
      page("songs", "Songs"),
      (isLive || index.formulas_run) && page("formulas", "Formulas"),
      isLive && page("search", "Search"),
      (isLive || marks.length > 0) && page("marks", marks.length ? `Marks (${marks.length})` : "Marks"),
      isLive && index.retrained && page("moves", "What moved"),
      index.runs.length > 0 && page("evaluation", "Evaluation")),
    tempo,
    isLive && html("div", { class: "actions" },
      html("span", { id: "saving", class: "quiet", role: "status" }),
      button("Undo", () => currentMarks().length && undoMark(currentMarks().at(-1)), { disabled: !marks.length, "data-key": "undo", title: marks.at(-1)?.description }),
      button("Retrain", retrain, { disabled: !marks.length && !index.tuned, class: "primary", "data-key": "retrain" })),
  ];
}

// A view is its nodes, or has them beside its `chosen` motif, an `amended` address and an `onKey`.
async function viewOf(place) {
  try {
    if (!index.places) adoptIndex(await (viewOf.loading ??= fetchIndex().finally(() => (viewOf.loading = null))));
    const isOnly = index.families.length === 1 && !location.href.includes("#");
    if (isOnly) history.replaceState(null, "", (visitedHash = address(Object.assign(place, { family: index.families[0].family }))));
    const draw = place.family !== undefined ? familyView : Object.hasOwn(PAGES, place.page) ? PAGES[place.page] : overviewView;
    const view = await draw(place);
    return view.nodes ? view : { nodes: view };
  } catch (error) {
    const shown = drawings;
    if (error.mayPass) setTimeout(() => shown === drawings && render(), 1000);
    return { nodes: [html("h1", {}, "That can't be shown"), notice(error.message, error.mayPass && " This page will try again by itself.")], hasFailed: true };
  }
}

async function render() {
  if (location.hash !== visitedHash) return; // Its `hashchange` is still to come.
  const [place, drawing] = [route(), ++drawings];
  const main = document.querySelector("main");
  main.setAttribute("aria-busy", "true");
  const view = await viewOf(place);
  // An element that is replaced between press and release loses its click.
  for (let press; press !== released; ) await (press = released);
  if (drawing !== drawings || location.hash !== visitedHash) return; // A link was followed meanwhile.
  const isNewVisit = visit !== shownVisit;
  const line = (!isNewVisit || reading.isCarried) && !isPrinting() && lineBeingRead();
  if (!isNewVisit && !main.hasFailed) noteReading();
  const focused = document.activeElement;
  const typed = !isNewVisit && focused.matches("input") && [focused.value, focused.selectionStart, focused.selectionEnd];
  const earlierChoice = lastChosen?.key;
  [shownPlace, shownKeys, shownVisit, lastChosen] = [place, view.onKey, visit, view.chosen];
  document.body.classList.remove("printing");
  refill(byId("masthead"), masthead(place));
  refill(Object.assign(main, { hasFailed: view.hasFailed }), view.nodes);
  // A view that failed keeps what its step of the history remembers.
  shownHash = view.hasFailed ? null : location.hash;
  if (view.amended) amendAddress(view.amended);
  document.title = `${main.querySelector("h1").textContent} · patstore`;
  layOut();
  showSelection();
  showPlayer(main.querySelector("div.score")?.piece ?? lastChosen?.prototype.song.piece);
  showWaiting();
  returnToReading(line);
  if (reading.isFresh) showWhatWasAskedFor();
  if (lastChosen?.key !== earlierChoice) showChosenCard();
  drawNear(60);
  const again = focused.isConnected && focused !== document.body ? focused : all("[data-key]").find((node) => node.dataset.key === focused.dataset?.key);
  if (again || isNewVisit) (again ?? main).focus({ preventScroll: true });
  if (typed && again && again.type === "search") Object.assign(again, { value: typed[0] }).setSelectionRange(typed[1], typed[2]);
  main.removeAttribute("aria-busy");
}

function showWhatWasAskedFor() {
  reading.isFresh = false;
  const line = document.querySelector(".line.pointed");
  if (line && line.getBoundingClientRect().bottom > innerHeight - 40) line.scrollIntoView({ block: "center" });
}

function showChosenCard() {
  const [ranking, card] = [".ranking", ".ranking .chosen"].map((selector) => document.querySelector(selector)?.getBoundingClientRect());
  if (!card) return;
  const beyond = (low, high, from, to) => (from < low ? from - low : Math.max(0, Math.min(to - high, from - low)));
  document.querySelector(".ranking").scrollBy(
    beyond(ranking.left, ranking.right, card.left, card.right), beyond(ranking.top, Math.min(ranking.bottom, ranking.top + innerHeight - 200), card.top, card.bottom));
}

// Another motif in the same view keeps the reader's place, except in its occurrences, which are all new.
function onNavigation() {
  const [place, left] = [route(), shownPlace];
  const isSamePage = place.family === left.family && place.page === left.page;
  const isSameView = isSamePage && ["view", "song", "at"].every((name) => place[name] === left[name]) && place.view && place.view !== "occurrences";
  clearTimeout(noting);
  noteReading();
  const carried = isSameView ? { ...structuredClone(reading), isCarried: true } : { ...unread(), ranking: isSamePage ? reading.ranking : [0, 0], isFresh: true };
  reading = history.state?.heights ? history.state : carried;
  if (reading.width !== innerWidth) Object.assign(reading, { width: innerWidth, heights: {} });
  [shownHash, visitedHash] = [null, location.hash];
  visit++;
  if (!isSameView) (player.stop(), select(null));
  if (!isSamePage && !queue.length) say("");
  if (isOutdated && !isSamePage) refresh();
  render();
}

addEventListener("hashchange", onNavigation);
addEventListener("resize", () => {
  drawSoon();
  if (reading.width === innerWidth || isPrinting()) return;
  reading.width = innerWidth;
  clearTimeout(render.afterResize);
  render.afterResize = setTimeout(render, 150);
});
addEventListener("pointerdown", ({ button: pressed, target }) => {
  if (pressed || target.closest("select")) return; // A menu takes the release for itself.
  const events = ["pointerup", "pointercancel", "blur"];
  const ended = new Promise((resolve) => events.forEach((name) => addEventListener(name, () => setTimeout(resolve), { once: true })));
  released = Promise.race([ended, pause(LONGEST_PRESS)]);
}, true);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") return player.key === null ? select(null) : player.stop();
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, select"));
  if (isPlain && shownKeys?.(event.key)) event.preventDefault();
});

onNavigation();
startEngraver();
if (queue.length) send();
