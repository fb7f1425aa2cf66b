// The quoted passages, and the ties from each quote to what rests on it: a shared number, and a wire on hover or focus.

const MAX_LANES = 4;
const LONG_MESSAGE = 160;
const SOURCE_NAMES = { context: "From the context", baseline: "From the earlier state" };

class Quotes {
  #marks;
  #pieces;
  #targets;

  constructor({ passages, marks }) {
    this.#marks = marks;
    this.#pieces = marks.map(() => []);
    this.#targets = marks.map(() => []);
    const tones = [...new Set(marks.map((mark) => mark.tone))];
    const legend = el("ul.legend", tones.map((tone) => el("li", { "data-tone": tone }, tone)));
    this.element = card("quotes", "Message", legend, passages.map((passage) => this.#passage(passage)));
  }

  /** Tie an element to the quotes that `tie` rests on. Returns their numbers, to show in it. */
  attach(element, tie) {
    const indexes = [...this.#marks.keys()].filter((index) => this.#marks[index].ties.includes(tie));
    if (!indexes.length) return [];
    for (const index of indexes) this.#targets[index].push(element);
    element.tabIndex = 0;
    this.#listen(element, indexes, element);
    return indexes.map((index) => this.#number(index));
  }

  #passage({ root, pointer, pieces }) {
    const text = el("p.passage", { dir: "auto", "data-root": root });
    pieces.forEach(([words, indexes], position) => {
      text.append(indexes.length ? this.#piece(words, indexes) : words);
      const ending = indexes.filter((index) => !pieces[position + 1]?.[1].includes(index));
      text.append(...ending.map((index) => this.#listen(this.#number(index), [index])));
    });
    text.classList.toggle("small", root !== "input" || text.textContent.length > LONG_MESSAGE);
    if (root === "input") return text;
    return el("div.source", el("div.quiet", SOURCE_NAMES[root] ?? root, " ", el("code", said(pointer))), text);
  }

  #piece(words, indexes) {
    const innermost = indexes.reduce((best, index) => (this.#marks[index].lane < this.#marks[best].lane ? index : best));
    const piece = el("mark", { "data-tone": this.#marks[innermost].tone }, words);
    for (const index of indexes) {
      const { lane, tone } = this.#marks[index];
      piece.style.setProperty(`--lane-${Math.min(lane, MAX_LANES - 1)}`, `var(--${tone})`);
      this.#pieces[index].push(piece);
    }
    return this.#listen(piece, [innermost]);
  }

  /** The style draws the digits, so that copying the message copies only the message. */
  #number(index) {
    return el("span.number", { "data-tone": this.#marks[index].tone, "data-number": index + 1 });
  }

  #listen(element, indexes, only) {
    for (const type of ["pointerenter", "focus"]) element.addEventListener(type, () => this.#connect(indexes, only));
    for (const type of ["pointerleave", "blur"]) element.addEventListener(type, disconnect);
    return element;
  }

  #connect(indexes, only) {
    disconnect();
    for (const index of indexes) {
      const targets = only ? [only] : this.#targets[index];
      for (const element of [...this.#pieces[index], ...targets]) {
        element.classList.add("tied");
        element.style.setProperty("--tie", `var(--${this.#marks[index].tone})`);
      }
      if (targets.length) drawWire(this.#pieces[index].at(-1), targets[0], this.#marks[index].tone);
    }
  }
}

function disconnect() {
  byId("wires").replaceChildren();
  for (const element of document.querySelectorAll(".tied")) element.classList.remove("tied");
}

/** From under the quote to the left edge of its target, in the page's coordinates so that it scrolls along. */
function drawWire(from, to, tone) {
  const start = [...from.getClientRects()].at(-1);
  const end = to.getBoundingClientRect();
  const [x1, y1] = [start.left + start.width / 2 + scrollX, start.bottom + scrollY];
  const [x2, y2] = [end.left + scrollX, end.top + Math.min(end.height / 2, 16) + scrollY];
  const wire = document.createElementNS(byId("wires").namespaceURI, "path");
  const gutter = x2 - 26;
  const d = `M${x1},${y1} C${x1},${y1 + 44} ${gutter},${y1} ${gutter},${y1 + 56} V${y2 - 14} Q${gutter},${y2} ${gutter + 14},${y2} H${x2}`;
  setAttributes(wire, { d, "data-tone": tone });
  byId("wires").append(wire);
}
