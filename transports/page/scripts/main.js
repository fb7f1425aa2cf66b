// Reads the trace's data and wires up the page. The address ends in the chosen recognition's number, to link to.

const trace = JSON.parse(byId("listing").textContent);
const encodedViews = byId("recognitions").textContent.split("\n");
const rows = trace.sessions.flatMap((session) => session.rows).sort((one, other) => one.number - other.number);
const list = new List(trace.sessions, choose);
let currentPath = null;

function viewOf(item) {
  if (isSession(item)) return sessionView(item);
  const view = JSON.parse(encodedViews[item.number - 1]);
  return recognitionView(item, view, view.previous && rows.find((row) => row.id === view.previous));
}

function choose(item) {
  const { elements, path } = viewOf(item);
  currentPath = path;
  disconnect();
  byId("detail").lang = item.language ?? "en";
  byId("detail").replaceChildren(...elements);
  list.show(item);
  history.replaceState(null, "", `#${item.number ?? ""}`);
}

function chooseFromAddress() {
  const item = rows[Number(location.hash.slice(1)) - 1] ?? rows[0] ?? trace.sessions[0];
  if (item) choose(item);
  else byId("detail").replaceChildren(el("p.empty", "This trace has no recognitions yet."));
}

function actionFor({ key, target }) {
  const [next, last] = [() => list.move(1), () => list.move(-1)];
  const arrows = { ArrowDown: next, ArrowUp: last };
  if (target === byId("search")) return { ...arrows, Enter: () => byId("list").focus() }[key];
  return {
    ...(target.closest("nav") && arrows),
    j: next,
    k: last,
    ArrowRight: () => currentPath?.move(1),
    ArrowLeft: () => currentPath?.move(-1),
    "/": () => byId("search").focus(),
  }[key];
}

addEventListener("keydown", (event) => {
  // While Chinese is being typed, the arrows and Enter belong to the input method.
  const isOurs = !(event.isComposing || event.altKey || event.ctrlKey || event.metaKey);
  const action = isOurs && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", chooseFromAddress);
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

document.title = `${trace.name} · intent-runtime`;
byId("name").textContent = trace.name;
byId("summary").textContent = `${counted(rows.length, "recognition")} · ${counted(trace.sessions.filter((each) => each.id).length, "session")}`;
byId("warnings").append(...trace.warnings.map((warning) => el("p", warning)));
chooseFromAddress();
