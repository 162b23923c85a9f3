// The keyboard, and the dialog that lists its keys.

/**
 * Each entry has the keys, what they do in words, and the action, which is given the key.
 * One that `writes` does not repeat while it is held down, and one that `showsVerdicts` is off in blind mode.
 */
const KEYS = [
  { keys: ["j", "k"], does: "the next or the previous row of the list", run: (key) => stepInList(key === "j" ? 1 : -1) },
  { keys: ["a"], does: "the next answer to the same case", run: () => stepInCase() },
  { keys: ["g"], does: "go to the grid, and move there with the arrows", run: () => enterGrid() },
  { keys: ["1", "2", "3", "4"], does: "filter by grade", run: (key) => toggleGrade(GRADES[key - 1]), showsVerdicts: true },
  { keys: ["/"], does: "search", run: () => enterSearch() },
  { keys: ["Escape"], does: "clear the filters", run: () => clearFilters() },
  { keys: ["s"], does: "switch between answers and scores", run: () => switchView(), showsVerdicts: true },
  { keys: ["t"], does: "switch between light and dark", run: () => switchTheme() },
  { keys: ["?"], does: "show these keys", run: () => showHelp() },
];
const ARROWS = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] };

function actionFor({ key, target, repeat }) {
  if (target === $("search") && key === "Escape") return leaveSearch;
  if (target === $("search") && key === "Enter") return () => chooseItem(Math.max(chosenIndex(), 0));
  if (target.matches("input")) return null;
  if (ARROWS[key] && target.matches(".cell")) return () => stepInGrid(target.answer, ...ARROWS[key]);
  if (ARROWS[key]?.[0] && target.matches(".finding")) return () => stepInList(ARROWS[key][0]);
  const entry = KEYS.find(({ keys }) => keys.includes(key));
  if (!entry || (repeat && entry.writes) || (entry.showsVerdicts && hooks.hidesVerdict(null))) return null;
  return () => entry.run(key);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("help").open) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
}

function enterSearch() {
  if (state.view !== "answers") showView("answers");
  $("search").select();
}

function leaveSearch() {
  $("search").blur();
  clearFilters();
}

function stepInCase() {
  const siblings = state.suite.cases.get(state.answer?.id);
  if (siblings) chooseAnswer(siblings[(siblings.indexOf(state.answer) + 1) % siblings.length]);
}

function enterGrid() {
  const cell = $("grid").querySelector('[tabindex="0"]');
  if (!cell?.checkVisibility()) return;
  if (cell.answer !== state.answer) chooseAnswer(cell.answer);
  focusIn($("grid"));
}

function showHelp() {
  const spell = (key) => make("kbd", "", key.replace("Escape", "Esc"));
  const rows = KEYS.map(({ keys, does }) => [make("dt", "", keys.map(spell)), make("dd", "", does)]);
  fill($("help"), [make("h2", "", make("b", "", "Keys")), make("dl", "", rows)]);
  $("help").showModal();
}
