// What a turn came to: the goal tree, the field reports and the issues.

const TONE_OF_KIND = { goal: "goal", value: "value", fact: "value", relation: "relation", question: "issue", decision: "decision" };

/** An element tied to its quotes. `build` is given their numbers, and returns its children. */
function tiedElement(selector, quotes, tie, build) {
  const element = el(selector);
  element.append(...build(quotes.attach(element, tie)).flat().filter(Boolean));
  return element;
}

function treeCard({ tree, result }, quotes) {
  const aside = result ? el("span.quiet", `${result.kind} `, pill(result.status)) : el("span.quiet", "unchanged");
  const body = tree.length ? branch(tree, quotes) : el("p.empty", "The state is empty.");
  return card("tree", "Goals", aside, body);
}

function branch(nodes, quotes) {
  const items = nodes.map((node) => el("li", treeNode(node, quotes), node.children.length > 0 && branch(node.children, quotes)));
  return el("ul", items);
}

function treeNode(node, quotes) {
  const details = [...(node.tags ?? []), ...(node.notes ?? [])];
  const element = tiedElement("div.node", quotes, node.tie, (numbers) => [
    el("span.kind", { "data-tone": TONE_OF_KIND[node.kind] ?? "constraint" }, node.kind),
    el(
      "div.words",
      node.name && el("code.name", said(node.name)),
      node.was && [el("del", said(node.was)), " → "],
      el("span.text", said(node.text)),
      numbers,
      details.length > 0 && el("div.tags", details.map((tag) => el("span", said(tag)))),
    ),
    node.mark && pill(node.mark),
  ]);
  setAttributes(element, { "data-kind": node.kind, "data-gone": node.gone });
  return element;
}

function fieldsCard(fields, quotes) {
  const rows = fields.map((report, index) => [
    report.owner !== fields[index - 1]?.owner && el("h3.quiet", said(report.owner)),
    tiedElement("div.report", quotes, report.tie, (numbers) => [
      el("code.name", said(report.field)),
      el("div.words", report.value && el("code", said(report.value)), numbers, report.explanation && el("div.quiet", said(report.explanation))),
      pill(report.status),
    ]),
  ]);
  return card("fields", "Field reports", null, ...rows);
}

function issuesCard(issues, quotes) {
  const rows = issues.map((issue) =>
    tiedElement("div.issue", quotes, issue.tie, (numbers) => [
      el("code", issue.code),
      el("div.words", said(issue.text), numbers),
      issue.options.length > 0 && el("div.options", issue.options.map((option) => el("span", said(option)))),
    ]),
  );
  return card("issues", "Issues", null, rows);
}
