// Decides which findings and answers the filters let through, and makes the rows of the list from them.

const UNSCORED = ["pass", "skipped", "error"];

/** For each kind of figure in the scores: which answers are behind it, and what to call them. */
const SUBSETS = {
  all: {
    has: (answer) => answer.unanswered === undefined,
    title: () => "every answer",
  },
  group: {
    has: (answer, { name }) => answer.group === name,
    title: ({ name }) => `group ${name || "(none)"}`,
  },
  failed: {
    has: (answer, { name }) => answer.outcomes.has(name) && !UNSCORED.includes(answer.outcomes.get(name)),
    title: ({ name }) => `did not pass “${name}”`,
  },
  passed: {
    has: (answer, { name }) => answer.outcomes.get(name) === "pass",
    title: ({ name }) => `passed “${name}”`,
  },
  measure: {
    has: (answer, subset) => valuesBehind(answer, subset).length > 0,
    title: ({ name, by, value }) => [name, [by, value].filter(Boolean).join(" → ")].filter(Boolean).join(": "),
  },
};

/** What a measure took from an answer, in the subset's split and with its value, where it names them. */
function valuesBehind(answer, { name, by, value }) {
  const matches = (item) => item.measure === name && item.by === (by ?? item.by) && item.value === (value ?? item.value);
  return answer.measured.filter(matches);
}

const searchable = (...texts) => texts.flat(Infinity).filter(Boolean).join("\n").toLowerCase();

function answerWords(answer) {
  answer.words ??= searchable(
    [nameOf(answer), answer.arm, answer.group, answer.input, answer.key, answer.extras, answer.facts],
    answer.pieces.map((piece) => piece.text).join(""),
    answer.turns?.map((turn) => turn.text),
    answer.steps.map((step) => [step.title, step.fields]),
    answer.calls.map((call) => [call.name, call.arguments, call.result]),
    ["stale", "unanswered"].map((gap) => answer[gap] !== undefined && [gap, answer[gap]]),
  );
  return answer.words;
}

function findingWords(finding) {
  finding.words ??= searchable(ageOf(finding), finding.grade, finding.check, finding.because, finding.condition, finding.lines);
  return finding.words;
}

/** The tests that the filters of the moment make of a finding and of an answer. */
function currentFilter() {
  const { grades, arm, check, subset } = state;
  const query = state.query.trim().toLowerCase();
  const inScope = (answer) => (!arm || answer.arm === arm) && (!subset || SUBSETS[subset.kind].has(answer, subset));
  const inAnswer = (answer) => !query || answerWords(answer).includes(query);
  const inFinding = (finding) => !hooks.hidesVerdict(finding.answer) && findingWords(finding).includes(query);
  const anyGrade = (item) => inScope(item.answer) && (!check || item.check === check) && (inAnswer(item.answer) || inFinding(item));
  const finding = (item) => (!grades.size || grades.has(item.grade)) && anyGrade(item);
  const answer = (item) => [...item.findings, ...item.fixed].some(finding) || (!grades.size && !check && inScope(item) && inAnswer(item));
  // Ids that differ only in letter case are different cases, so the exact spelling is tried first.
  const ids = [...state.suite.cases.keys()];
  const exactId = query && (ids.find((id) => id === state.query.trim()) ?? ids.find((id) => id.toLowerCase() === query));
  return { finding, anyGrade, answer, inScope, exactId };
}

/** The list's title and rows. The case whose id was searched for comes first. */
function currentList(filter) {
  const list = hooks.list(filter) ?? (state.subset ? subsetList(filter) : findingList(filter));
  const isExact = (item) => Number(item.answer.id === filter.exactId);
  if (filter.exactId) list.items.sort((a, b) => isExact(b) - isExact(a));
  return list;
}

/** A row for each finding: the new, the fixed and then the old. A search also lists the answers that match and have none. */
function findingList(filter) {
  const { findings, fixed, answers } = state.suite;
  const shown = findings.filter(filter.finding);
  const [fresh, old] = [shown.filter(({ isNew }) => isNew), shown.filter(({ isNew }) => !isNew)];
  const items = [...fresh, ...fixed.filter(filter.finding), ...old].map(findingItem);
  const count = countOf(shown.length, findings.length);
  const others = state.query.trim() ? answers.filter((answer) => !answer.findings.length && filter.answer(answer)) : [];
  const heading = { title: "Answers with no finding" };
  return { title: "Findings", count, items: [...items, ...others.map((answer) => answerItem(answer, null, heading))] };
}

/** A row for each answer behind a figure. A mean's lowest values come first. */
function subsetList(filter) {
  const { subset, suite } = state;
  const heading = { title: SUBSETS[subset.kind].title(subset) };
  const items = suite.answers.filter(filter.answer).map((answer) => {
    const findings = answer.findings.filter(filter.finding);
    return answerItem(answer, findings.find(({ check }) => check === subset.name) ?? findings[0], heading);
  });
  items.sort((a, b) => rank(a.answer.outcome) - rank(b.answer.outcome));
  if (subset.kind === "measure" && subset.value === undefined) {
    for (const item of items) item.text = valuesBehind(item.answer, subset).map(({ value }) => value).join(", ");
    items.sort((a, b) => (parseFloat(a.text) || 0) - (parseFloat(b.text) || 0));
  }
  if (subset.kind === "measure" && suite.answers.some((answer) => answer.isHeldOut)) {
    heading.remark = "held-out answers count, and are not listed";
  }
  return { title: "Answers", count: number(items.length), items };
}

/** With `--since`: "new", "fixed" or "old". */
function ageOf({ isNew, isFixed, grade }) {
  if (!state.suite.since || grade === "error") return "";
  if (isFixed) return "fixed";
  return isNew ? "new" : "old";
}

function findingItem(finding) {
  const heading = { age: ageOf(finding), tone: finding.grade, title: finding.check, remark: finding.place };
  return { answer: finding.answer, finding, heading, text: finding.lines[0], isFinding: true };
}

function answerItem(answer, finding, heading) {
  const text = finding?.lines[0] ?? (answer.unanswered || answer.outcome);
  return { answer, finding: finding ?? null, heading, text, isFinding: false };
}

const countOf = (shown, all) => (shown === all ? number(all) : `${number(shown)} of ${number(all)}`);
