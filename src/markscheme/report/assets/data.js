// Unpacks the data that page_data.py writes, in which each text is an index into one table.

const GRADES = ["fatal", "risky", "missed", "harmless"];
const SIGNS = { error: "!", fatal: "F", unanswered: "?", stale: "S", risky: "R", missed: "M", harmless: "H", clean: "✓" };
const WORST_FIRST = Object.keys(SIGNS);
const VERDICTS = ["error", "block", "incomplete", "ship"];

const rank = (outcome) => WORST_FIRST.indexOf(outcome);
/** The class that colours a finding, if there is one. */
const toneOf = (finding) => (finding?.isFixed ? "fixed" : finding?.grade);

/** The report, with its suites worst first. */
function unpackReport(data) {
  const suites = data.suites.map((suite) => unpackSuite(suite, data.texts));
  suites.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  return { ...data, suites };
}

function unpackSuite(suite, texts) {
  const answers = suite.answers.map((answer) => unpackAnswer(answer, texts));
  const findings = answers.flatMap((answer) => answer.findings);
  const fixed = answers.flatMap((answer) => answer.fixed);
  const checks = [...new Set([...suite.checks, ...[...findings, ...fixed].map((finding) => finding.check)])];
  const order = new Map(checks.map((check, index) => [check, index]));
  const worstFirst = (a, b) => rank(a.grade) - rank(b.grade) || order.get(a.check) - order.get(b.check);
  findings.sort(worstFirst);
  fixed.sort(worstFirst);
  return { ...suite, answers, findings, fixed, checks, cases: Map.groupBy(answers, (answer) => answer.id) };
}

function unpackAnswer(packed, texts) {
  const text = (index) => texts[index];
  const pairs = (list) => list?.map((pair) => pair.map(text));
  const answer = {
    id: text(packed.id),
    arm: text(packed.arm),
    repeat: packed.repeat ?? 0,
    group: text(packed.group) ?? "",
    isHeldOut: Boolean(packed.heldOut),
    stale: text(packed.stale),
    unanswered: text(packed.unanswered),
    input: pairs(packed.input),
    key: pairs(packed.key),
    pieces: (packed.pieces ?? []).map(([index, mark, findings = []]) => ({ text: text(index), mark, findings })),
    turns: pairs(packed.turns)?.map(([role, text, name]) => ({ role, text, name })),
    calls: (packed.calls ?? []).map((call, index) => ({
      ...call,
      index,
      name: text(call.name),
      arguments: text(call.arguments),
      result: text(call.result),
    })),
    extras: pairs(packed.extras) ?? [],
    steps: (packed.steps ?? []).map((step) => ({ title: text(step.title), fields: pairs(step.fields) })),
    facts: (packed.facts ?? []).map(text),
    outcomes: new Map(pairs(packed.outcomes)),
    measured: (pairs(packed.measured) ?? []).map(([measure, by, value]) => ({ measure, by, value })),
  };
  const unpackFinding = (finding) => ({
    answer,
    isNew: Boolean(finding.isNew),
    grade: finding.grade,
    check: text(finding.check),
    place: text(finding.place),
    because: text(finding.because),
    condition: text(finding.condition),
    lines: finding.lines.map(text),
  });
  answer.findings = (packed.findings ?? []).map((finding, index) => ({
    ...unpackFinding(finding),
    index,
    places: packed.places?.[index] ?? [],
  }));
  answer.fixed = (packed.fixed ?? []).map((finding) => ({ ...unpackFinding(finding), isFixed: true, places: [] }));
  const gaps = ["stale", "unanswered"].filter((gap) => answer[gap] !== undefined);
  answer.outcome = [answer.findings[0]?.grade ?? "clean", ...gaps].sort((a, b) => rank(a) - rank(b))[0];
  return answer;
}
