// What a person can do on the page. Each action changes `state`, draws what depends on it, and updates the address.

const noFilters = () => ({ query: "", grades: new Set(), arm: "", check: "", subset: null });

/** Shows a report at an address. `keepScroll` is for a new grading of what is already shown. */
function showReport(data, address, { keepScroll = false } = {}) {
  state.report = unpackReport(data);
  hooks.onReport();
  showAddress(address, { keepScroll });
}

function showAddress(address, { keepScroll = false } = {}) {
  const missing = readAddress(address);
  const isSameAnswer = Boolean(state.answer);
  drawAll({ keepScroll: keepScroll && isSameAnswer });
  if (missing && state.suite.answers.length) {
    $("notices").prepend(notice({ kind: "warning", message: `the link names an answer to ${missing} that is not here` }));
  }
}

function drawAll(how) {
  const hasAnswers = state.suite.answers.length > 0;
  hooks.beforeDraw();
  drawHeader();
  $("answers").hidden = !hasAnswers || state.view !== "answers";
  $("scores").hidden = !hasAnswers || state.view !== "scores";
  if (!$("scores").hidden) drawScores();
  const filter = drawLists();
  if (!state.answer) Object.assign(state, firstChoice(filter));
  markChoice();
  drawDetail(how);
}

/** Draws all that depends on the filters, and returns them. The cursor stays at its row, or where the row was. */
function drawLists() {
  const filter = currentFilter();
  const last = state.items[state.cursor];
  drawFilters();
  drawTiles(filter);
  drawList(filter);
  drawGrid(filter);
  const index = state.items.findIndex((item) => item.answer === last?.answer && item.finding === last.finding);
  state.cursor = index >= 0 ? index : Math.max(Math.min(state.cursor, state.items.length) - 1, -1);
  return filter;
}

function firstChoice(filter) {
  const item = state.items.find(({ answer }) => hooks.isPending(answer)) ?? state.items[0];
  const answer = item?.answer ?? state.suite.answers.find(filter.answer) ?? null;
  return { answer, finding: item?.finding ?? answer?.findings[0] ?? null };
}

// Choosing

/** Shows an answer and one of its findings. On a phone, the page scrolls to them. */
function choose(answer, finding) {
  Object.assign(state, { answer, finding, displaced: null });
  if (state.view === "answers") {
    markChoice();
    drawDetail();
  } else {
    state.view = "answers";
    drawAll();
  }
  writeAddress();
  if (isNarrow()) $("detail-card").scrollIntoView();
}

/** Shows an answer, with its first finding that is in the list. */
function chooseAnswer(answer) {
  const item = state.items.find((other) => other.answer === answer);
  choose(answer, item?.finding ?? answer.findings[0] ?? null);
}

// Filtering

/** Changes some filters, and keeps the place if they let it through. */
function setFilters(changes) {
  const isTyping = Boolean(changes.query && state.query);
  const { answer, finding } = state;
  Object.assign(state, changes);
  const filter = drawLists();
  const next = choiceAfterFiltering(filter, Boolean(changes.query));
  // What a search finds is a choice, unless it finds nothing.
  if (next === state.displaced || (changes.query && next.answer)) state.displaced = null;
  else if (answer && (next.answer !== answer || next.finding !== finding)) state.displaced ??= { answer, finding };
  Object.assign(state, { answer: next.answer, finding: next.finding });
  markChoice();
  drawDetail();
  writeAddress(isTyping ? "replaceState" : "pushState");
}

/** The case whose id was typed, or else the place from before, or else the nearest that the filters let through. */
function choiceAfterFiltering(filter, wasTyped) {
  const { answer, finding, items, displaced } = state;
  const ofCase = (id) => items.find((item) => item.answer.id === id);
  if (wasTyped && answer?.id !== filter.exactId && ofCase(filter.exactId)) return ofCase(filter.exactId);
  for (const choice of [displaced, { answer, finding }]) {
    if (choice?.finding ? filter.finding(choice.finding) : choice?.answer && filter.answer(choice.answer)) return choice;
  }
  return items.find((item) => item.answer === answer) ?? ofCase(answer?.id) ?? firstChoice(filter);
}

function toggleGrade(grade) {
  const grades = new Set(state.grades);
  if (!grades.delete(grade)) grades.add(grade);
  setFilters({ grades });
}

const clearFilters = () => setFilters(noFilters());

// Views

/** Goes to the answers behind a figure of the scores. */
function showAnswers(filters) {
  Object.assign(state, noFilters(), filters, { answer: null, finding: null, displaced: null });
  showView("answers");
  scrollTo(0, 0);
}

function showView(view) {
  state.view = view;
  drawAll();
  writeAddress();
}

const switchView = () => showView(state.view === "answers" ? "scores" : "answers");

function openSuite(suite) {
  Object.assign(state, noFilters(), { suite, answer: null, finding: null, displaced: null });
  showView(state.view);
}

/** Connects the controls, and shows the report that the page came with. */
function start(data = JSON.parse($("data").textContent)) {
  restoreTheme();
  document.onkeydown = onKey;
  onpopstate = () => showAddress(location.hash.slice(1));
  $("theme").onclick = switchTheme;
  $("help-button").onclick = showHelp;
  $("help").onclick = () => $("help").close();
  $("search").oninput = () => setFilters({ query: $("search").value });
  $("arm").onchange = () => setFilters({ arm: $("arm").value });
  $("check").onchange = () => setFilters({ check: $("check").value });
  $("subset").onclick = () => setFilters({ subset: null });
  showReport(data, location.hash.slice(1));
}
