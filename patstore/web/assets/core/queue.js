// Changes are sent in the order of the clicks. They show at once, and wait through a lock, a stopped server or a reload.

const WATCH_EVERY = 2000; // Milliseconds.
const ELSEWHERE = "The list has changed, in another window or program.";

// Each has a `path`, a `body` and a `description`. One with an `answer` stays until the page's data includes it.
let queue = isLive ? JSON.parse(sessionStorage.getItem("queue") ?? "[]") : [];
const refusals = [];
const savedIds = new Map(); // Of marks, by their tokens.
let [isSending, obstacle, isOutdated] = [false, null, false];

const unsent = () => queue.filter((change) => !change.answer);
const storeQueue = () => sessionStorage.setItem("queue", JSON.stringify(unsent()));
const isRanking = ({ path }) => path === "tune" || path === "restore";
const hasOtherLists = (state) => state.ranking_run !== index.ranking_run || state.songs_run !== index.songs_run;

function enqueue(path, body, description, facts) {
  const change = { path, body, description, ...facts, token: crypto.randomUUID(), warehouse: index.warehouse };
  queue.push(change);
  storeQueue();
  send();
  render();
  return change;
}

async function send() {
  if (isSending) return showWaiting();
  isSending = true;
  while (queue.length) {
    showWaiting();
    const [next] = unsent();
    try {
      await (next ? deliver(next) : catchUp());
      obstacle = null;
    } catch (error) {
      if (!error.mayPass) {
        refusals.push(next ? `Not done: ${next.description}. ${inPagesWords(error.message)}` : error.message);
        if (next) say("");
        drop(next ? [next] : queue);
        render();
        continue;
      }
      obstacle = error.message;
      showWaiting();
      await pause(1000);
    }
  }
  [isSending, obstacle] = [false, null];
  showWaiting();
}

async function deliver(change) {
  const { path, body, token, warehouse } = change;
  const answer = (change.answer = await ask(`${path}?${new URLSearchParams({ token, warehouse })}`, body));
  // Later changes may have been made before this one had an id, or its motif a name.
  if (path === "mark") savedIds.set(token, answer.mark_id);
  for (const later of unsent()) {
    if (later.undoes === token) later.body.mark_id = answer.mark_id;
    if (later.body.motif && later.motif_id === (change.motif_id ?? token) && body.action !== "remove") later.body.motif.pattern ??= answer.pattern;
  }
  storeQueue();
}

// An undoing goes with the mark that it was for, if that was never saved.
function drop(changes) {
  queue = queue.filter((change) => !changes.some((gone) => gone === change || gone.token === change.undoes));
  storeQueue();
}

// Reads the warehouse as it is now, and shows that.
async function catchUp() {
  const saved = queue.filter((change) => change.answer);
  const state = await ask("state");
  const [isReranked, name] = [hasOtherLists(state), shownPlace.family];
  if (index.places && state.warehouse !== index.warehouse) throw failure("Another warehouse is now served at this address. Reload the page.", true);
  const data = isReranked ? await fetchIndex() : state;
  const earlier = await families.get(name)?.catch(() => null);
  const family = earlier && (await fetchFamily(name, earlier).catch((error) => error.mayPass && Promise.reject(error)));
  adoptIndex(data);
  if (family) families.set(name, Promise.resolve(family));
  queue = queue.filter((change) => !saved.includes(change));
  isOutdated = false;
  const named = saved.findLast((change) => change.body.action === "new");
  if (isReranked && earlier && !saved.some(isRanking) && saved.some(({ path }) => path === "mark")) {
    say(`Your marks were saved for the notes that you saw. ${ELSEWHERE}`);
  } else if (named && named === lastAnnounced) announce(named);
  if (saved.findLast(({ path }) => path === "count")?.answer.count === 0) say("That search found no figure that stands out. Try other songs, or count something else.");
  const ranking = saved.findLast(isRanking);
  if (ranking) await announceRanking(ranking);
  await render();
}

function refresh() {
  queue.push({ answer: {}, body: {} });
  return send();
}

// Marks from elsewhere show by themselves. A new ranking waits to be asked for, so that no list moves under the hand.
async function watch() {
  const state = !document.hidden && !isSending && index.places && (await ask("watch").catch(() => null));
  if (!state || isSending || state.run === index.run || state.warehouse !== index.warehouse || isOutdated) return;
  if (!hasOtherLists(state) || shownPlace.family === undefined) return refresh();
  isOutdated = true;
  showWaiting();
}

function showWaiting() {
  const waiting = unsent();
  const status = waiting.find(({ path }) => path !== "mark" && path !== "undo")?.description ?? (waiting.length ? "Saving" : "");
  document.body.dataset.sending = isSending;
  refill(byId("saving") ?? html("span"), status ? `${status}…` : index.marks.length > 0 && "All saved");
  const notes = [isOutdated, refusals.length, obstacle, obstacle && waiting.length].join();
  if (notes === showWaiting.notes) return; // A button that is replaced loses its click.
  showWaiting.notes = notes;
  refill(byId("banner"), isOutdated && [html("span", {}, `${ELSEWHERE} Your marks are still for what you see here.`), button("Show the new list", refresh)]);
  refill(byId("waiting"),
    refusals.map((text, place) => html("div", {}, html("span", {}, text), button("×", () => (refusals.splice(place, 1), showWaiting()), { "aria-label": "Dismiss" }))),
    obstacle && html("div", {},
      html("span", {}, obstacle, waiting.length > 0 && ` ${counted(waiting.length, "change is", "changes are")} waiting in this tab, and will be saved when that is possible.`),
      waiting.length > 0 && button("Discard", () => (drop(unsent()), say(""), showWaiting(), render()))));
}

if (isLive) {
  (async () => {
    for (;;) await pause(WATCH_EVERY).then(watch);
  })();
  addEventListener("visibilitychange", watch);
  addEventListener("beforeunload", (event) => unsent().length && event.preventDefault());
}
