// The list of recognitions, grouped by conversation or session. Only the rows in view exist, so its length costs nothing.

const ROW_HEIGHT = 52;
const SPARE_ROWS = 6;
const FILTERS = {
  All: () => true,
  Rejections: (row) => row.rejections > 0,
  Failures: (row) => row.failure !== null,
  "Not ready": (row) => row.notReady > 0,
};

const NO_GROUP = "none";

const isGroup = (item) => "rows" in item;

function groupTitle({ id }) {
  if (id === NO_GROUP) return "No session";
  if (id.startsWith("from-")) return `Conversation ${id.replace("-", " #")}`;
  return `${id.startsWith("v-") ? "Conversation" : "Session"} ${id}`;
}

/** An input method types digits and letters at full width, and so may the user have. */
const searchable = (text) => text.normalize("NFKC").toLowerCase();

class List {
  #groups;
  #readTerms;
  #terms = null;
  #onChoose;
  #filter = "All";
  #items = [];
  #chosen = null;

  /** `readTerms` gives the text that each recognition can be found by. It is called at the first search. */
  constructor(groups, readTerms, onChoose) {
    this.#groups = groups;
    this.#readTerms = readTerms;
    this.#onChoose = onChoose;
    const rows = groups.flatMap((group) => group.rows);
    for (const [name, test] of Object.entries(FILTERS)) {
      const count = el("span.count", rows.filter(test).length.toLocaleString("en"));
      byId("filters").append(el("button", { name, onclick: () => this.#narrow(name) }, name, count));
    }
    byId("search").addEventListener("input", () => this.#narrow(this.#filter));
    byId("list").addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(byId("list"));
    this.#select();
  }

  /** Mark an item as the chosen one and bring it into view. */
  show(item) {
    this.#chosen = item;
    const list = byId("list");
    const top = this.#items.indexOf(item) * ROW_HEIGHT;
    if (top >= 0) list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + ROW_HEIGHT - list.clientHeight);
    this.#draw();
  }

  move(by, passing) {
    const item = this.#items[this.#items.indexOf(this.#chosen) + by];
    if (item) this.#onChoose(item, { passing });
  }

  #narrow(filter) {
    this.#filter = filter;
    this.#select();
    byId("list").scrollTop = 0;
    const item = this.#items.includes(this.#chosen) ? this.#chosen : this.#items.find((each) => !isGroup(each));
    if (item && item !== this.#chosen) this.#onChoose(item, { passing: true });
    else this.show(this.#chosen);
  }

  #select() {
    const words = searchable(byId("search").value).trim();
    const everything = this.#filter === "All" && !words;
    if (words) this.#terms ??= this.#readTerms().map(searchable);
    const matches = ({ number }) => !words || words === `#${number}` || this.#terms[number - 1].includes(words);
    this.#items = this.#groups.flatMap((group) => {
      const rows = group.rows.filter(FILTERS[this.#filter]).filter(matches);
      return rows.length || everything ? [group, ...rows] : [];
    });
    for (const button of byId("filters").children) button.ariaPressed = button.name === this.#filter;
    byId("rows").style.height = `${this.#items.length * ROW_HEIGHT}px`;
  }

  #draw() {
    const list = byId("list");
    const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const items = this.#items.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    byId("rows").replaceChildren(...items.map((item, offset) => this.#row(item, first + offset)));
    if (!this.#items.length) byId("rows").append(el("p.empty", "Nothing matches."));
    list.setAttribute("aria-activedescendant", `row-${this.#items.indexOf(this.#chosen)}`);
  }

  #row(item, index) {
    const attributes = {
      id: `row-${index}`,
      role: "option",
      "aria-selected": item === this.#chosen,
      "--top": `${index * ROW_HEIGHT}px`,
      "--height": `${ROW_HEIGHT}px`,
      onclick: () => this.#onChoose(item),
    };
    if (isGroup(item)) {
      return el("div.row.group", attributes, el("span", groupTitle(item)), el("span.count", `${item.rows.length}`));
    }
    const corrections = item.rejections > 0 && `${item.rejections} rejected`;
    const held = item.notReady > 0 && `${item.notReady} not ready`;
    const facts = [`#${item.number}`, item.failure ?? item.state, !item.failure && corrections, held].filter(Boolean);
    return el(
      "div.row.recognition",
      { ...attributes, "data-status": item.state },
      el("div.message", { lang: item.language }, said(item.message)),
      el("div.quiet", facts.join(" · ")),
    );
  }
}
