// A conversation over time: the life of each rule and value, and the messages that were not read at once.

const MAX_OPEN_LIVES = 200;
const SPEAKERS = { input: "the user:", context: "the context:", baseline: "the earlier state:" };

/** A trace records turns, and the caller's `done` and `dismiss` are none. */
function limitsNote(latest) {
  const rule = "What the caller completes or dismisses shows only at the next accepted turn. ";
  return el("p.card.quiet.limits", rule, "This page cannot know whether anything was completed or dismissed after ", linkTo(latest), ".");
}

function forkNote({ after, latest }) {
  return el("span", "On a side branch", after && [" after ", linkTo(after)], ": the latest turn, ", linkTo(latest), ", does not build on it.");
}

function livesCards(lives) {
  const cards = { "Life of each rule": lives.filter((life) => !life.name), "Life of each value": lives.filter((life) => life.name) };
  return Object.entries(cards).map(([title, some]) => some.length > 0 && card("lives", title, null, firstAndRest(some)));
}

/** A long conversation has thousands of lives, so the rest is drawn only when it is asked for. */
function firstAndRest(lives) {
  const rest = lives.slice(MAX_OPEN_LIVES);
  const more = ({ currentTarget }) => currentTarget.parentNode.replaceWith(firstAndRest(rest));
  const button = rest.length > 0 && el("div.switch", el("button", { onclick: more }, `${rest.length.toLocaleString("en")} more`));
  return el("div", lives.slice(0, MAX_OPEN_LIVES).map(lifeElement), button);
}

function lifeElement({ kind, name, text, owner, ownerId, events }) {
  const title = el("div.words", name ? fieldName(name) : el("b", said(text)), smallPrint(owner && `of ${owner}`, ownerId));
  const items = events.map((event, index) => {
    const isNews = name || (index > 0 && event.text !== events[index - 1].text) || (index === 0 && event.text !== text);
    const words = event.words?.map(([root, quote]) => el("span", SPEAKERS[root] ?? root, " ", el("q", said(quote))));
    const body = [isNews && event.text && el(name ? "code" : "span", said(event.text)), smallPrint(words, event.notes, event.fork && forkNote(event.fork))];
    return el(event.fork ? "li.item.forked" : "li.item", { "data-status": event.mark }, linkTo(event.number), pill(event.mark), el("div.words", body));
  });
  return el("div.life", el("div.item", kindLabel(kind), title), el("ol", items));
}

/** `onChoose` is called at once for the first message. */
function messagesCard(messages, onChoose) {
  const choose = (chosen) => {
    buttons.forEach((button, index) => (button.ariaPressed = index === chosen));
    onChoose(messages[chosen]);
  };
  const buttons = messages.map(({ id, text, steps }, index) =>
    el("button.item", { onclick: () => choose(index) }, el("code.quiet", id), el("span.words.clamped", said(text ?? "")), pill(steps.at(-1).target)),
  );
  choose(0);
  return card("messages", "Messages that were not read at once", null, el("div.scrolling", buttons));
}
