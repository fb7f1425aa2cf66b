// The list of sessions and recognitions. Only the rows in view exist, so its length costs nothing.

const ROW_HEIGHT = 52;
const SPARE_ROWS = 6;
const FILTERS = {
  All: () => true,
  Rejections: (row) => row.rejections > 0,
  Failures: (row) => row.failure !== null,
};

const isSession = (item) => "rows" in item;

function sessionTitle(session) {
  if (session.id === null) return "No session";
  return `${session.id.startsWith("v-") ? "Conversation" : "Session"} ${session.id}`;
}

class List {
  #sessions;
  #onChoose;
  #filter = "All";
  #items = [];
  #chosen = null;

  constructor(sessions, onChoose) {
    this.#sessions = sessions;
    this.#onChoose = onChoose;
    const rows = sessions.flatMap((session) => session.rows);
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

  move(by) {
    const item = this.#items[this.#items.indexOf(this.#chosen) + by];
    if (item) this.#onChoose(item);
  }

  #narrow(filter) {
    this.#filter = filter;
    this.#select();
    byId("list").scrollTop = 0;
    const item = this.#items.includes(this.#chosen) ? this.#chosen : this.#items.find((each) => !isSession(each));
    if (item && item !== this.#chosen) this.#onChoose(item);
    else this.show(this.#chosen);
  }

  #select() {
    const words = byId("search").value.trim().toLowerCase();
    const everything = this.#filter === "All" && !words;
    this.#items = this.#sessions.flatMap((session) => {
      const text = (row) => [`#${row.number}`, row.message, row.id, row.instance, row.state, row.failure, session.id];
      const matches = (row) => !words || text(row).join("\n").toLowerCase().includes(words);
      const rows = session.rows.filter(FILTERS[this.#filter]).filter(matches);
      return rows.length || everything ? [session, ...rows] : [];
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
    if (isSession(item)) {
      return el("div.row.session", attributes, el("span", sessionTitle(item)), el("span.count", `${item.rows.length}`));
    }
    const corrections = item.rejections > 0 && `${item.rejections} rejected`;
    const facts = [`#${item.number}`, item.failure ?? item.state, !item.failure && corrections].filter(Boolean);
    return el(
      "div.row.recognition",
      { ...attributes, "data-status": item.state },
      el("div.message", { lang: item.language }, said(item.message.slice(0, 200))),
      el("div.quiet", facts.join(" · ")),
    );
  }
}
