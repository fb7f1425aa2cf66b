// The right-hand side, for a recognition or a group of them. Each view returns its elements, and a way to step its path.

function heading(title, state, ...facts) {
  const line = el("p.quiet", facts.filter(Boolean).map((fact) => el("span", fact)));
  return el("header.heading", el("h2", title), state && pill(state), line);
}

function recognitionView(row, view, group) {
  const quotes = new Quotes(view);
  const { result } = view;
  const candidates = view.candidates.map((candidate, index) => candidateCard(candidate, index + 1));
  const agenda = result?.agenda.length > 0 && agendaCard(result.agenda);
  const goals = new GoalsCard(view, quotes);
  const path = new Path(view.machine, view.steps, (step) => {
    candidates.forEach((element, index) => element.classList.toggle("current", index + 1 === step.candidate));
    goals.show(step.target === "accepted" ? "After" : "Before");
  });
  const outcome = [
    agenda,
    result?.unread.length > 0 && unreadCard(result.unread),
    view.clauses.length > 0 && clausesCard(view.clauses),
    goals.element,
    result?.retired.length > 0 && retiredCard(result.retired),
    result?.fields.length > 0 && fieldsCard(result.fields, quotes),
    result?.issues.length > 0 && issuesCard(result.issues, quotes),
    view.options && el("details.card", el("summary", el("h2", "Request options and context")), el("pre.code", view.options)),
  ];
  const facts = [
    said(view.instance),
    view.id,
    said(view.place),
    view.redacted && "redacted",
    view.session !== group.id && view.session && el("a", { href: `#${view.session}` }, view.session),
    view.previous && linkTo(view.previous, "continues "),
    group.id !== NO_GROUP && el("a", { href: `#${group.id}` }, "life of values and rules"),
  ];
  const columns = el("div.columns", el("div", path.element, candidates), el(result ? "div.answer" : "div", outcome));
  return { elements: [heading(`#${row.number}`, row.state, ...facts), quotes.element, columns], step: (by) => path.move(by) };
}

function groupView(group, { steps, lives, latest, messages }) {
  const picture = el("div");
  let path = null;
  const showPath = (machine, taken) => picture.replaceChildren((path = new Path(machine, taken)).element);
  const tally = Object.entries(FILTERS).map(([name, test]) =>
    el("div", el("b", group.rows.filter(test).length.toLocaleString("en")), name === "All" ? "Recognitions" : name),
  );
  const held = messages.length > 0 && messagesCard(messages, (message) => showPath("message", message.steps));
  if (steps.length) showPath("session", steps);
  const machines = path && el("div", held, picture);
  const story = el("div.answer", el("section.card.tally", tally), lives.length > 0 && limitsNote(latest), livesCards(lives));
  const elements = [heading(groupTitle(group), steps.at(-1)?.target), machines ? el("div.columns", machines, story) : story];
  return { elements, step: (by) => path?.move(by) };
}

const noticeView = (text) => ({ elements: [el("p.empty", { role: "alert" }, text)] });
