// Building blocks. A string always becomes a text node, so nothing that a user wrote can become markup.

const byId = (id) => document.getElementById(id);

/** `el("p.quiet", {title}, "text", child)`. A child that is null, false, 0 or "" is left out. */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node || (part && typeof part === "string")) element.append(part);
    else if (part) setAttributes(element, part);
  }
  return element;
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
