// Draws the chosen answer: the chosen finding first, then the input, the key and the answer, then the other checks.

const MAX_BOLD_LENGTH = 140;
const OUTCOME_NAMES = { blocked: "unread" };
const OUTCOME_REMARKS = { skipped: "did not apply", blocked: "could not read what it needed" };

/** With `keepScroll`, the same answer is drawn anew and nothing moves. */
function drawDetail({ keepScroll = false } = {}) {
  const detail = $("detail");
  const scrollers = () => [detail, ...detail.querySelectorAll(".text")];
  const positions = scrollers().map((element) => element.scrollTop);
  const { answer } = state;
  detail.hidden = !answer;
  fill(detail, answer ? detailParts(answer) : []);
  for (const element of detail.querySelectorAll("h2 > *, pre, dt, .step summary, .empty, .who code, .reason > *")) highlight(element, state.query.trim());
  for (const section of detail.querySelectorAll("details")) section.open ||= Boolean(section.querySelector(".match"));
  if (keepScroll) scrollers().forEach((element, index) => (element.scrollTop = positions[index] ?? 0));
  else scrollToMarks(detail);
  hooks.onShow();
}

function scrollToMarks(detail) {
  detail.scrollTop = 0;
  for (const box of detail.querySelectorAll(".text")) {
    const mark = box.querySelector(".match") ?? box.querySelector(".chosen");
    const depth = mark ? mark.getBoundingClientRect().top - box.getBoundingClientRect().top : 0;
    if (depth > 120) box.scrollTop = depth - 80;
  }
  const mark = detail.querySelector(".chosen") ?? detail.querySelector(".text .match");
  if (mark) scrollWithin(detail, mark, detail.querySelector(".reason")?.offsetHeight);
}

function detailParts(answer) {
  const isHidden = hooks.hidesVerdict(answer);
  const finding = isHidden ? null : state.finding;
  return [
    detailHeading(answer, finding, isHidden),
    finding && explanation(finding),
    sides(answer, finding, isHidden),
    !isHidden && otherChecks(answer, finding),
    stepList(answer),
    !isHidden && measuredValues(answer),
  ];
}

function detailHeading(answer, finding, isHidden) {
  const facts = [answer.group && `group ${answer.group}`, answer.stale !== undefined && `stale: ${answer.stale}`, ...answer.facts];
  const verdict = isHidden ? badge("note", "verdict hidden") : badge(toneOf(finding) ?? answer.outcome);
  const title = make("h2", "", verdict, make("b", "", nameOf(answer)), make("span", "", facts.filter(Boolean).join(" · ")));
  const siblings = state.suite.cases.get(answer.id);
  const links = siblings.length > 1 && make("nav", "siblings", siblings.map(siblingLink));
  if (links) links.ariaLabel = "The answers to this case";
  return make("div", "heading", title, links);
}

function siblingLink(answer) {
  const isHidden = hooks.hidesVerdict(answer);
  const name = answer.repeat ? `${answer.arm} #${answer.repeat}` : answer.arm;
  const sign = !isHidden && make("b", "", SIGNS[answer.outcome]);
  const link = toggle(isHidden ? "" : answer.outcome, answer === state.answer, () => chooseAnswer(answer), sign, name);
  return described(link, isHidden ? name : `${name}: ${answer.outcome}`);
}

function explanation(finding) {
  const [message, ...details] = finding.lines;
  return make(
    "div",
    `reason ${toneOf(finding)}`,
    finding.isFixed && make("p", "because", `This was ${finding.grade} at ${state.suite.since}. Today's answer is below.`),
    make("p", message.length > MAX_BOLD_LENGTH ? "message long" : "message", finding.isNew && badge("new"), message),
    make("p", "", make("b", "", finding.check), make("small", "", finding.place)),
    finding.because && make("p", "because", `because ${finding.because}`),
    [finding.condition, ...details].filter(Boolean).map((line) => make("code", "", line)),
  );
}

/** The case beside its answer. A conversation holds both, so it gets the wider side to itself. */
function sides(answer, finding, isHidden) {
  const ofCase = [answer.input && side("Input", fields(answer.input)), answer.key && side("Key", fields(answer.key))];
  const ofAnswer = answerSides(answer, finding, isHidden);
  if (!answer.turns) return make("div", "sides", ofCase.map((part) => part && make("div", "", part)), make("div", "wide", ofAnswer));
  const turns = side("Conversation", conversation(answer, finding));
  return make("div", "sides with-conversation", make("div", "wide", turns), make("div", "", ofCase, ofAnswer));
}

function side(title, content, otherwise) {
  return make("section", "side", make("h3", "", title), make("div", "text", content || make("p", "empty", otherwise)));
}

/** A value's fields, each under its name. A value that is shown whole has one field with no name. */
function fields(pairs) {
  return make("dl", "", pairs.map(([name, text]) => [name && make("dt", "", name), make("dd", "", make("pre", "", text))]));
}

function answerSides(answer, finding, isHidden) {
  if (answer.unanswered !== undefined) return side("Answer", null, answer.unanswered || "This case has no answer.");
  if (answer.isHeldOut) return side("Raw answer", null, state.report.hidden);
  const pieces = answer.pieces.map((piece) => (isHidden ? piece.text : markedPiece(piece, finding)));
  const raw = answer.pieces.some((piece) => piece.text || piece.mark === "cut") && make("pre", "raw", pieces);
  const extras = answer.extras.map(([title, text]) => side(title, make("pre", "", text)));
  const calls = !answer.turns && answer.calls.length > 0 && answer.calls.map((call) => toolCall(call, finding));
  return [side("Raw answer", raw, "empty"), calls && side("Tool calls", calls), extras];
}

/** A stretch of the raw answer. The chosen finding's values stand out, and those of the others are faint. */
function markedPiece({ text, mark, findings }, finding) {
  if (!mark) return text;
  if (mark === "aside") return make("span", "aside", text);
  const isChosen = findings.includes(finding?.index);
  if (mark === "cut") return make("mark", isChosen ? "cut chosen" : "cut", text);
  return isChosen ? make("mark", `${finding.grade} chosen`, text) : make("span", `faint ${mark}`, text);
}

function otherChecks(answer, chosen) {
  const findings = [...answer.findings, ...answer.fixed].filter((finding) => finding !== chosen);
  const failed = new Set(answer.findings.map(({ check }) => check));
  const findingRow = (finding) =>
    button("", () => choose(answer, finding), badge(toneOf(finding)), make("span", "", make("b", "", finding.check), finding.lines[0]));
  const outcomeRow = ([check, outcome]) =>
    make("div", "", badge(OUTCOME_NAMES[outcome] ?? outcome), make("span", "", check, make("small", "", OUTCOME_REMARKS[outcome])));
  const rows = [...findings.map(findingRow), ...[...answer.outcomes].filter(([check]) => !failed.has(check)).map(outcomeRow)];
  return rows.length > 0 && make("section", "checks", make("h3", "", chosen ? "Other checks" : "Checks"), rows);
}

/** The steps of a trace. Each opens to show its input and output. */
function stepList({ steps }) {
  const step = ({ title, fields: pairs }, index) =>
    make("details", "step", make("summary", "", make("small", "", `steps[${index}]`), title), make("div", "text", fields(pairs)));
  return steps.length > 0 && make("details", "", make("summary", "", `Steps (${number(steps.length)})`), steps.map(step));
}

function measuredValues({ measured }) {
  const lines = measured.map(({ measure, by, value }) => `${measure}: ${by === "null" ? "" : `${by} → `}${value}`);
  return lines.length > 0 && make("details", "", make("summary", "", "Measures"), make("pre", "", lines.join("\n")));
}
