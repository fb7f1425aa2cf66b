// The right-hand side, for a recognition or a session. Each view returns its elements and its path, if it has one.

function heading(title, state, ...facts) {
  const line = el("p.quiet", facts.filter(Boolean).map((fact) => el("span", fact)));
  return el("header.heading", el("h2", title), state && pill(state), line);
}

/** `previous` is the row of the handoff that this one was built on. */
function recognitionView(row, view, previous) {
  const quotes = new Quotes(view);
  const candidates = view.candidates.map((candidate, index) => candidateCard(candidate, index + 1));
  const path = new Path(view.machine, view.steps, (step) => {
    candidates.forEach((element, index) => element.classList.toggle("current", index + 1 === step.candidate));
  });
  const { fields = [], issues = [] } = view.result ?? {};
  const outcome = [
    treeCard(view, quotes),
    fields.length > 0 && fieldsCard(fields, quotes),
    issues.length > 0 && issuesCard(issues, quotes),
    view.options && el("details.card", el("summary", el("h2", "Request options and context")), el("pre.code", view.options)),
  ];
  const link = previous && el("a", { href: `#${previous.number}` }, `continues #${previous.number}`);
  const elements = [
    heading(`#${row.number}`, row.state, row.instance, row.id, `line ${view.line}`, link),
    quotes.element,
    el("div.columns", el("div", path.element, candidates), el("div", outcome)),
  ];
  return { elements, path };
}

function sessionView(session) {
  const path = session.steps.length ? new Path("session", session.steps) : null;
  const tally = Object.entries(FILTERS).map(([name, test]) =>
    el("div", el("b", session.rows.filter(test).length.toLocaleString("en")), name === "All" ? "Recognitions" : name),
  );
  const elements = [
    heading(sessionTitle(session), session.steps.at(-1)?.target),
    el("div.columns", path && el("div", path.element), el("div", el("section.card.tally", tally))),
  ];
  return { elements, path };
}
