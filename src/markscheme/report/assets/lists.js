// Draws the list of findings and the grid of cases by arm, and keeps both on the chosen answer.

const MAX_FLAT_ARMS = 5;

const list = new LazyList($("findings"), $("findings"), listRow);
const grid = new LazyList($("grid"), $("grid-body"), gridRow);

function drawList(filter) {
  const { title, count, items } = currentList(filter);
  state.items = items;
  $("list-title").textContent = title;
  $("finding-count").textContent = count;
  list.setItems(items);
  if (items.length) return;
  const isFiltered = state.suite.findings.length || state.query || state.subset;
  fill($("findings"), [make("p", "empty", isFiltered ? "Nothing matches. Esc clears the filters." : "No findings.")]);
}

function listRow(item, index) {
  const { answer, finding, heading } = item;
  const isHidden = hooks.hidesVerdict(answer);
  const tone = isHidden ? "" : (toneOf(finding) ?? answer.outcome);
  const query = state.query.trim();
  const row = button(
    `finding ${tone}`,
    () => chooseItem(index),
    !item.isFinding && !isHidden && make("i", "dot"),
    highlight(make("code", "", nameOf(answer)), query),
    highlight(make("span", "", !isHidden && item.text), query),
    hooks.rowSuffix(answer),
  );
  row.tabIndex = -1;
  const before = state.items[index - 1]?.heading;
  if (before && ["age", "tone", "title"].every((part) => before[part] === heading[part])) return make("div", "", row);
  const badges = [heading.age, heading.tone].filter(Boolean).map((kind) => badge(kind));
  const title = highlight(make("span", "", heading.title), query);
  return make("div", "", make("h3", "", badges, title, make("small", "", heading.remark)), row);
}

const gridArms = () => state.suite.arms.filter(({ name }) => !state.arm || name === state.arm);

function drawGrid(filter) {
  const rows = [];
  for (const [id, all] of state.suite.cases) {
    if (!all.some(filter.answer)) continue;
    const answers = all.filter((answer) => !state.arm || answer.arm === state.arm);
    const worst = answers.reduce((least, answer) => Math.min(least, rank(answer.outcome)), Infinity);
    rows.push({ id, answers, order: id === filter.exactId ? -1 : worst });
  }
  rows.sort((a, b) => a.order - b.order);
  $("case-count").textContent = countOf(rows.length, state.suite.cases.size);
  const heads = gridArms().map((arm) => make("th", arm.verdict, make("span", "", arm.name), make("small", "", arm.label)));
  fill($("grid-head"), [make("tr", "", make("th", "", "case"), heads)]);
  $("grid").classList.toggle("many-arms", heads.length > MAX_FLAT_ARMS);
  $("grid").classList.toggle("few-arms", heads.length < 3);
  grid.setItems(rows);
}

function gridRow({ id, answers }) {
  const columns = gridArms().map(({ name }) => make("td", "", answers.filter(({ arm }) => arm === name).map(gridCell)));
  return make("tr", "", highlight(make("th", "", id), state.query.trim()), columns);
}

function gridCell(answer) {
  const cell = button(`cell ${answer.outcome}`, () => chooseCell(answer), SIGNS[answer.outcome]);
  return Object.assign(described(cell, `${nameOf(answer)}: ${answer.outcome}`), { answer, tabIndex: -1 });
}

/** The index of the chosen finding's row, or else of the chosen answer's, or -1. */
function chosenIndex() {
  const { items, answer, finding } = state;
  const exact = items.findIndex((item) => item.answer === answer && item.finding === finding);
  return exact >= 0 ? exact : items.findIndex((item) => item.answer === answer && !item.isFinding);
}

/** Marks the chosen row and cell, and scrolls each into view. Each list is one stop for Tab, at its mark. */
function markChoice() {
  const index = chosenIndex();
  if (index >= 0) state.cursor = index;
  markIn($("findings"), ".finding", index >= 0 && list.reveal(index).querySelector(".finding"));
  const rowIndex = grid.items.findIndex(({ id }) => id === state.answer?.id);
  const cells = rowIndex >= 0 ? grid.reveal(rowIndex, $("grid-head").offsetHeight).querySelectorAll(".cell") : [];
  const cell = [...cells].find(({ answer }) => answer === state.answer);
  markIn($("grid"), ".cell", cell);
  if (cell) $("grid").scrollLeft = Math.max(0, cell.parentNode.offsetLeft + cell.parentNode.offsetWidth - $("grid").clientWidth);
}

function markIn(pane, selector, chosen) {
  for (const element of pane.querySelectorAll('[tabindex="0"]')) Object.assign(element, { tabIndex: -1, ariaCurrent: null });
  const stop = chosen || pane.querySelector(selector);
  if (stop) stop.tabIndex = 0;
  if (chosen) chosen.ariaCurrent = "true";
}

function focusIn(pane) {
  pane.querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
}

function chooseItem(index) {
  const item = state.items[index];
  if (!item) return;
  choose(item.answer, item.finding);
  focusIn($("findings"));
}

function chooseCell(answer) {
  chooseAnswer(answer);
  focusIn($("grid"));
}

/** Goes to the next row (1) or the previous one (-1). From an answer that has no row, back means the last row seen. */
function stepInList(step) {
  const isOnRow = chosenIndex() >= 0;
  const index = state.cursor + (isOnRow || step > 0 ? step : 0);
  chooseItem(Math.max(0, Math.min(index, state.items.length - 1)));
}

function stepInGrid(from, down, right) {
  const cellsOf = (row) => row.answers.toSorted((a, b) => armIndex(a) - armIndex(b));
  const armIndex = (answer) => state.suite.arms.findIndex(({ name }) => name === answer.arm);
  const index = grid.items.findIndex(({ id }) => id === from.id);
  if (!grid.items[index + down]) return;
  const cells = cellsOf(grid.items[index + down]);
  const answer = cells[Math.min(cellsOf(grid.items[index]).indexOf(from) + right, cells.length - 1)];
  if (answer) chooseCell(answer);
}
