// What the model answered. A rejected candidate is open, with each violation under the line that it points at.

const JSON_STRING = /("(?:[^"\\]|\\.)*":?)/;

function candidateCard({ error, lines }, number) {
  const title = el("h2", `Candidate ${number}`);
  const verdict = pill(error ? "rejected" : "accepted");
  const element = el("details.card.candidate", { open: error && "" }, el("summary", title, verdict));
  if (error?.message) element.append(el("p.violation", el("code", error.code), " ", said(error.message)));
  element.append(el("div.code", lines.map(codeLine)));
  return element;
}

function codeLine({ depth, text, violations }) {
  const tokens = text.split(JSON_STRING).map((token, index) => {
    if (index % 2 === 0) return token;
    return el(token.endsWith(":") ? "span.key" : "bdi.string", token);
  });
  const notes = violations?.map(({ rule, path, hint }) =>
    el("p.violation", el("code", rule), " ", el("code.quiet", said(path)), el("br"), said(hint)),
  );
  return el(violations ? "div.line.refused" : "div.line", { "--depth": depth }, el("span.source-text", tokens), notes);
}
