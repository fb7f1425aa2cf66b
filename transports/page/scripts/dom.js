// Building blocks. A string always becomes a text node, so nothing that a user wrote can become markup.

const DIRECTION_CONTROL = /([\u202a-\u202e\u2066-\u2069])/;
const ID_IN_LABEL = /(\(i-\w+\))/;

const byId = (id) => document.getElementById(id);

/** `el("p.quiet", {title}, "text", child)`. A child that is null, false, 0 or "" is left out. */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node) element.append(part);
    else if (part && typeof part === "string") appendText(element, part);
    else if (part) setAttributes(element, part);
  }
  return element;
}

/** A character that would reorder the text after it is shown by its code, in a box that its effect cannot leave. */
function appendText(element, text) {
  text.split(DIRECTION_CONTROL).forEach((part, index) => {
    if (index % 2 === 0) return element.append(part);
    const code = `U+${part.codePointAt(0).toString(16).toUpperCase()}`;
    element.append(el("span.control", { "data-code": code }, new Text(part)));
  });
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
}

/** Text from the trace. `bdi` keeps its direction marks from reordering what stands around it. */
const said = (text) => el("bdi", text);

/** A goal's label, in which the id that tells it from its twin is not broken at the hyphen. */
const goalLabel = (label) => said(label.split(ID_IN_LABEL).map((part, index) => (index % 2 ? el("span.id", part) : part)));

/** A state or a status, in its colour. */
const pill = (status) => el("span.pill", { "data-status": status }, status.replaceAll("_", " "));

const card = (name, title, aside, ...body) => el(`section.card.${name}`, el("header", el("h2", title), aside), body);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A field's name. One that is too long for its line breaks between its words. */
function fieldName(name) {
  const words = name.split(/(?<=[_./-])|(?<=\p{Ll})(?=\p{Lu})/u);
  return el("code.name", el("bdi", words.map((word, index) => [index > 0 && el("wbr"), word])));
}

const linkTo = (number, before = "") => el("a", { href: `#${number}` }, `${before}#${number}`);

const sinceLink = (number) => number && [" ", el("a.aside", { href: `#${number}` }, `since #${number}`)];

/** Small print under an item: texts from the trace, and elements. */
function smallPrint(...parts) {
  const shown = parts.flat().filter(Boolean);
  return shown.length > 0 && el("div.tags", shown.map((part) => el("span", part instanceof Node ? part : said(part))));
}
