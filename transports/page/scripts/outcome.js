// What a turn came to: the agenda, the forbidding clauses, the goal tree, the field reports and the issues.

const TONE_OF_KIND = {
  goal: "goal",
  "earlier goal": "goal",
  value: "value",
  fact: "value",
  relation: "relation",
  decision: "decision",
  draft: "issue",
  missing: "issue",
  question: "issue",
  "unread message": "issue",
};

const kindLabel = (kind) => el("span.kind", { "data-tone": TONE_OF_KIND[kind] ?? "constraint" }, kind);
const optionList = (options) => options?.length > 0 && el("div.options", options.map((option) => el("span", said(option))));

/** An element tied to its quotes. `build` is given their numbers, and returns its children. */
function tiedElement(selector, quotes, tie, build) {
  const element = el(selector);
  element.append(...build(quotes?.attach(element, tie) ?? []).flat().filter(Boolean));
  return element;
}

/** The value that stood before a doubt. The doubt is about the news, so the old value is never shown as the bad one. */
const validBefore = (value, next) => value && el("span.valid", el("code", said(value)), " ", pill("valid_before"), next && " → ");

/** Goals that stand alike share an entry, since one precondition or unread message may hold up a whole tree. */
function agendaCard(agenda) {
  const alike = Map.groupBy(agenda, ({ state, reasons }) => JSON.stringify([state, reasons]));
  const entries = [...alike.values()].map((goals) => {
    const [{ state, reasons }] = goals;
    const names = el("div.words", goals.map(({ goal }) => el("b", goalLabel(goal))));
    return el("div.entry", el("div.item", names, pill(state)), el("ul", reasons.map(reasonItem)));
  });
  const ready = agenda.filter(({ state }) => state === "ready").length;
  return card("agenda", "Agenda", el("span.quiet", `${ready} of ${agenda.length} ready`), entries);
}

function reasonItem({ label, name, text, notes, options, since }) {
  const words = [name && fieldName(name), el("div.clamped", said(text), sinceLink(since)), smallPrint(notes), optionList(options)];
  return el("li.item", kindLabel(label), el("div.words", words));
}

function unreadCard(messages) {
  const items = messages.map(({ id, text }) => el("div.item", el("code.quiet", id), el("div.words.scrolling", said(text))));
  return card("unread", "Unread messages", el("span.quiet", "no goal is ready meanwhile"), ...items);
}

function retiredCard(retired) {
  return card("retired", "Also retired", null, retired.map(({ kind, text }) => el("div.item", kindLabel(kind), el("div.words.clamped", said(text)))));
}

function clausesCard(clauses) {
  const items = clauses.map(({ text, status, accounts }) =>
    el("div.item", el("div.words", el("q", said(text)), smallPrint(accounts)), pill(status)),
  );
  return card("clauses", "Forbidding clauses", null, el("div.scrolling", items));
}

/** The state as the turn found it or as it left it. A turn with no result has only the first. */
class GoalsCard {
  #trees;
  #buttons = [];

  constructor({ before, tree, result }, quotes) {
    this.#trees = { Before: goalTree(before), After: tree && goalTree(tree, quotes) };
    if (tree) this.#buttons = Object.keys(this.#trees).map((name) => el("button", { name, onclick: () => this.show(name) }, name));
    const aside = result ? el("span.quiet", `${result.kind} `, pill(result.status)) : el("span.quiet", "unchanged");
    this.element = card("tree", "Goals", [aside, tree && el("div.switch", this.#buttons)], el("div"));
    // The numbers in the message lead into the tree after the turn, so choosing one brings that tree back.
    this.#trees.After?.addEventListener("reveal", () => this.show("After"));
  }

  show(name) {
    const tree = this.#trees[name];
    if (this.element.lastChild !== tree) this.element.lastChild.replaceWith(tree);
    for (const button of this.#buttons) button.ariaPressed = button.name === name;
  }
}

function goalTree(nodes, quotes) {
  const depthOf = (some) => Math.max(0, ...some.map((node) => 1 + depthOf(node.children)));
  const branch = (some) => el("ul", some.map((node) => el("li", treeNode(node, quotes), node.children.length > 0 && branch(node.children))));
  return nodes.length ? el("div.levels", { "--levels": depthOf(nodes) }, branch(nodes)) : el("p.empty", "The state is empty.");
}

function treeNode(node, quotes) {
  const status = node.mark ?? node.status;
  const element = tiedElement("div.item.node", quotes, node.tie, (numbers) => [
    kindLabel(node.kind),
    el(
      "div.words",
      node.name && fieldName(node.name),
      node.was && [el("del", said(node.was)), " → "],
      validBefore(node.valid, node.text),
      node.text && el("span.text", said(node.text)),
      numbers,
      node.kind === "goal" && [" ", el("span.aside.id", said(node.tie))],
      sinceLink(node.since),
      smallPrint(node.tags, node.notes),
    ),
    status && pill(status),
  ]);
  // A merged rule has left its place but still holds, so it is not struck through.
  setAttributes(element, { "data-kind": node.kind, "data-gone": node.mark === "merged" ? null : node.gone });
  return element;
}

function fieldsCard(fields, quotes) {
  const row = ({ tie, name, text, valid, notes, status }) =>
    tiedElement("div.item.report", quotes, tie, (numbers) => [
      el("div.words", fieldName(name), validBefore(valid, text), text && el("code", said(text)), numbers, smallPrint(notes)),
      pill(status),
    ]);
  const owners = [...Map.groupBy(fields, (report) => report.ownerId).values()].map((reports) => {
    const { absent = [], given = [] } = Object.groupBy(reports, ({ status }) => (status === "not_provided" ? "absent" : "given"));
    const names = absent.length > 0 && el("div.item.report", el("div.words", absent.map(({ name }) => fieldName(name))), pill("not_provided"));
    return el("div", el("h3.quiet", goalLabel(reports[0].owner)), given.map(row), names);
  });
  return card("fields", "Field reports", null, owners);
}

function issuesCard(issues, quotes) {
  const rows = issues.map((issue) =>
    tiedElement("div.issue", quotes, issue.tie, (numbers) => [
      el("code", issue.code),
      el("div.words", said(issue.text), numbers, smallPrint(issue.owner)),
      optionList(issue.options),
    ]),
  );
  return card("issues", "Issues", null, rows);
}
