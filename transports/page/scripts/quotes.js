// The quoted passages, and the ties from each quote to what rests on it: a shared number, and a wire.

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
    this.element = card("quotes", "Message", legend, el("div.passages", passages.map((passage) => this.#passage(passage))));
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
      if (indexes.length) text.append(this.#piece(words, indexes));
      else appendText(text, words);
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

  /** Pointing shows a tie. A click, a tap or the keyboard's focus selects it. */
  #listen(element, indexes, only) {
    const ends = () => indexes.map((index) => ({ pieces: this.#pieces[index], targets: only ? [only] : this.#targets[index], tone: this.#marks[index].tone }));
    const select = () => tie.select(this.element, ends());
    setAttributes(element, {
      "data-tie": "",
      onpointerenter: () => tie.preview(ends()),
      onpointerleave: () => tie.preview([]),
      onclick: select,
      // A press of the mouse gives the focus too. Scrolling then would move the page away under its click.
      onfocus: () => element.matches(":focus-visible") && select(),
    });
    return element;
  }
}

/** The tie that is shown. While one is selected, the message stays at the top of the window, so both its ends are seen. */
class Tie {
  #ends = [];
  #pinned = null;

  constructor() {
    for (const type of ["scroll", "resize"]) addEventListener(type, () => this.#draw(), { capture: true, passive: true });
    addEventListener("click", ({ target }) => (target.closest("[data-tie]") ? this.#draw() : this.release()));
  }

  preview(ends) {
    if (!this.#pinned) this.#show(ends);
  }

  select(messageCard, ends) {
    this.#pinned = messageCard;
    messageCard.classList.add("pinned");
    const [{ pieces, targets }] = ends;
    const scroller = messageCard.querySelector(".passages");
    if (!isInside(lastLine(pieces), scroller.getBoundingClientRect())) {
      scroller.scrollTop += lastLine(pieces).top - scroller.getBoundingClientRect().top - scroller.clientHeight / 2;
    }
    if (targets.length) {
      targets[0].dispatchEvent(new Event("reveal", { bubbles: true }));
      targets[0].style.scrollMarginTop = `${messageCard.offsetHeight + 24}px`;
      targets[0].scrollIntoView({ block: "nearest" });
    }
    this.#show(ends);
  }

  release() {
    this.#pinned?.classList.remove("pinned");
    this.#pinned = null;
    this.#show([]);
  }

  #show(ends) {
    for (const element of document.querySelectorAll(".tied")) element.classList.remove("tied");
    for (const { pieces, targets, tone } of (this.#ends = ends)) {
      for (const element of [...pieces, ...targets]) {
        element.classList.add("tied");
        element.style.setProperty("--tie", `var(--${tone})`);
      }
    }
    this.#draw();
  }

  #draw() {
    byId("wires").replaceChildren(...this.#ends.map(wireBetween).filter(Boolean));
  }
}

const tie = new Tie();

const lastLine = (pieces) => [...pieces.at(-1).getClientRects()].at(-1);
const isInside = (inner, { top, bottom }) => top <= inner.top + 1 && inner.bottom - 1 <= bottom;

/** From under the quote to the left edge of its target. There is no wire unless both ends can be seen. */
function wireBetween({ pieces, targets, tone }) {
  const start = lastLine(pieces);
  const frame = pieces[0].closest(".passages").getBoundingClientRect();
  const isSeen = (box) => box.height > 0 && isInside({ top: box.top, bottom: box.top + 20 }, { top: frame.bottom, bottom: innerHeight });
  const end = targets.map((target) => target.getBoundingClientRect()).find(isSeen);
  if (!end || !isInside(start, { top: Math.max(frame.top, 0), bottom: frame.bottom })) return null;
  const [x1, y1] = [start.left + start.width / 2, start.bottom];
  const [x2, y2] = [end.left, end.top + Math.min(end.height / 2, 16)];
  const gutter = Math.max(x2 - 20, 4);
  const turn = Math.min(frame.bottom + 22, y2 - 12);
  const corner = Math.sign(gutter - x1) * Math.min(10, Math.abs(gutter - x1) / 2);
  const d = `M${x1},${y1} V${turn - 10} q0,10 ${corner},10 H${gutter - corner} q${corner},0 ${corner},6 V${y2 - 6} q0,6 6,6 H${x2}`;
  const wire = document.createElementNS(byId("wires").namespaceURI, "path");
  setAttributes(wire, { d, "data-tone": tone });
  return wire;
}
