// What the model answered, character for character. A rejected candidate is open, with its violations marked.

const JSON_TOKEN = /("(?:[^"\\]|\\.)*"(?:\s*:)?|[[\]{}])/;
const MAX_COLOURED = 4000;

function candidateCard({ error, violations, pieces }, number) {
  const text = candidateText(pieces);
  const notes = violations.map((violation, index) => violationNote(violation, index, text));
  const toggle = ({ target }) => (target.ariaPressed = text.classList.toggle("indented"));
  return el(
    "details.card.candidate",
    { open: error && "" },
    el("summary", el("h2", `Candidate ${number}`), pill(error ? "rejected" : "accepted")),
    error?.message && el("p.violation", el("code", error.code), " ", said(error.message)),
    notes,
    text,
    el("div.switch", el("button", { "aria-pressed": false, onclick: toggle }, "A line for each key")),
  );
}

function violationNote({ rule, path, hint }, index, text) {
  const show = () => {
    for (const mark of text.querySelectorAll(".refused")) {
      mark.classList.toggle("chosen", mark.dataset.violations.split(" ").includes(`${index}`));
    }
    text.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  };
  const heading = [el("code", rule), " ", el("code.quiet", said(path))];
  return el("p.violation", { tabindex: 0, onfocus: show }, heading, el("br"), said(hint));
}

/** The style adds the line breaks of the indented view, so the text stays the model's own. */
function candidateText(pieces) {
  let depth = 0;
  const coloured = (token, index) => {
    if (index % 2 === 0) return token;
    if (token.endsWith(":")) return el("span.key", { "--indent": `"${"  ".repeat(Math.max(Math.min(depth, 12), 0))}"` }, token);
    if (token.startsWith('"')) return el("bdi.string", token);
    depth += "[{".includes(token) ? 1 : -1;
    return token;
  };
  const parts = pieces.map((piece) => {
    if (typeof piece === "number") return el("span.left-out", ` … ${counted(piece, "character")} … `);
    const [text, violations] = piece;
    const tokens = text.split(JSON_TOKEN);
    const shown = tokens.length > MAX_COLOURED ? text : tokens.map(coloured);
    return violations.length ? el("span.refused", { "data-violations": violations.join(" ") }, shown) : el("span", shown);
  });
  return el("pre.code.source-text", parts);
}
