// Helpers that build elements. Text enters the page only as text nodes, never as markup.

const MAX_MATCHES = 200;

const $ = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const isNarrow = () => matchMedia("(max-width: 860px)").matches;

/** An element with these children. Those that are false, null or empty are left out. */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, children);
  return element;
}

/** Replaces an element's children. A child may be a list of children. */
function fill(element, children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
}

function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { type: "button", onclick });
}

/** A button that is on or off. */
function toggle(className, isOn, onclick, ...children) {
  return Object.assign(button(className, onclick, ...children), { ariaPressed: String(isOn) });
}

/** Gives an element a tooltip, which screen readers read too. */
function described(element, description) {
  return Object.assign(element, { title: description, ariaLabel: description });
}

const badge = (tone, label = tone) => make("span", `badge ${tone}`, label);

/** Scrolls `pane`, and nothing around it, just enough to show `element`. The top `covered` pixels do not count. */
function scrollWithin(pane, element, covered = 0) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  const [above, below] = [outer.top + covered - inner.top, inner.bottom - outer.bottom + 6];
  if (above > 0) pane.scrollTop -= above;
  else if (below > 0) pane.scrollTop += Math.min(below, -above);
}

/** Highlights `query` in the text of `element`, also where a match runs over several nodes. */
function highlight(element, query) {
  if (!query) return element;
  const pattern = new RegExp(query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi");
  const matches = [...element.textContent.matchAll(pattern)].slice(0, MAX_MATCHES);
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (matches.length && walker.nextNode()) nodes.push(walker.currentNode);
  let offset = 0;
  for (const node of nodes) {
    const length = node.length;
    // From the end, so that wrapping one match does not move the others.
    for (const match of matches.toReversed()) {
      const start = Math.max(match.index - offset, 0);
      const end = Math.min(match.index + match[0].length - offset, length);
      if (start >= end) continue;
      const range = new Range();
      range.setStart(node, start);
      range.setEnd(node, end);
      range.surroundContents(make("mark", "match"));
    }
    offset += length;
  }
  return element;
}
