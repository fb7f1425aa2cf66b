// Reads the trace's data and wires up the page. The address names what is shown, so links, Back and reloading all work.

const THEME_KEY = "intent-runtime theme";

const linesOf = (id) => byId(id).textContent.split("\n");
const trace = JSON.parse(byId("listing").textContent);
const encoded = { groups: linesOf("groups"), recognitions: linesOf("recognitions") };
const groupOf = new Map(trace.groups.flatMap((group) => group.rows.map((row) => [row, group])));
const byAddress = new Map([...trace.groups, ...groupOf.keys()].map((item) => [addressOf(item), item]));
const list = new List(trace.groups, () => linesOf("terms").map((line) => JSON.parse(line)), choose);
let current = {};

function addressOf(item) {
  return `#${encodeURIComponent(item.number ?? item.id)}`;
}

function viewOf(item) {
  if (isGroup(item)) return groupView(item, JSON.parse(encoded.groups[trace.groups.indexOf(item)]));
  return recognitionView(item, JSON.parse(encoded.recognitions[item.number - 1]), groupOf.get(item));
}

function show(view, item) {
  current = view;
  tie.release();
  byId("detail").lang = item?.language ?? "en";
  byId("detail").replaceChildren(...view.elements);
  list.show(item);
  scrollTo(0, 0);
}

/** A row that is only passed on the way, while typing or holding a key, gives its place in the history to the next. */
function choose(item, { passing = false } = {}) {
  if (location.hash !== addressOf(item)) {
    history[passing && history.state?.passing ? "replaceState" : "pushState"]({ passing }, "", addressOf(item));
  }
  show(viewOf(item), item);
}

function showAddress() {
  const item = location.hash ? byAddress.get(location.hash) : (byAddress.get("#1") ?? trace.groups[0]);
  if (item) show(viewOf(item), item);
  else if (!trace.groups.length) show(noticeView("This trace has no recognitions yet."));
  else show(noticeView(`This trace has no ${location.hash}. It holds ${counted(groupOf.size, "recognition")}, numbered from 1.`));
}

function actionFor({ key, target, repeat }) {
  const [next, last] = [() => list.move(1, repeat), () => list.move(-1, repeat)];
  const arrows = { ArrowDown: next, ArrowUp: last };
  if (target === byId("search")) return { ...arrows, Enter: () => byId("list").focus() }[key];
  return {
    ...(target.closest("nav") && arrows),
    j: next,
    k: last,
    ArrowRight: () => current.step?.(1),
    ArrowLeft: () => current.step?.(-1),
    Escape: () => tie.release(),
    "/": () => byId("search").focus(),
  }[key];
}

/** A browser may deny a file its storage. The theme then lasts until the page is closed. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, style.colorScheme));
}

addEventListener("keydown", (event) => {
  // While Chinese is being typed, the arrows and Enter belong to the input method.
  const isOurs = !(event.isComposing || event.altKey || event.ctrlKey || event.metaKey);
  const action = isOurs && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", showAddress);
byId("theme").addEventListener("click", switchTheme);

history.scrollRestoration = "manual";
document.documentElement.style.colorScheme = withStorage((storage) => storage.getItem(THEME_KEY)) ?? "";
document.title = `${trace.name} · intent-runtime`;
byId("name").textContent = trace.name;
byId("summary").textContent = counted(groupOf.size, "recognition");
byId("warnings").append(...trace.warnings.map((warning) => el("p", warning)));
showAddress();
