"use strict";
// Lays out the data that html_report.py embeds. Text enters the page only as text nodes, never as markup.

const GRADES = ["fatal", "risky", "missed", "harmless"];
const SIGNS = { error: "!", fatal: "F", unanswered: "?", stale: "S", risky: "R", missed: "M", harmless: "H", clean: "✓" };
const WORST_FIRST = Object.keys(SIGNS);
const VERDICTS = ["error", "block", "incomplete", "ship"];
const PAGE = 100;

const $ = (id) => document.getElementById(id);
const { suites, texts, hidden } = JSON.parse($("data").textContent);
const rank = (outcome) => WORST_FIRST.indexOf(outcome);
const number = (count) => count.toLocaleString("en");
const state = { suite: null, grades: new Set(), findings: [], at: -1, answer: null, drawMore: null };

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { type: "button", onclick });
}

const badge = (tone, label = tone) => make("span", `badge ${tone}`, label);

// Data

function prepare(suite) {
  suite.all = [...suite.answers, ...suite.unanswered];
  suite.findings = [];
  const checks = new Map();
  for (const answer of suite.all) {
    answer.findings ??= [];
    const outcomes = [answer.findings[0]?.grade ?? "clean", ...["stale", "unanswered"].filter((gap) => gap in answer)];
    answer.outcome = outcomes.sort((a, b) => rank(a) - rank(b))[0];
    for (const finding of answer.findings) {
      if (!checks.has(finding.check)) checks.set(finding.check, checks.size);
      suite.findings.push(Object.assign(finding, { answer }));
    }
  }
  suite.checks = [...checks.keys()];
  suite.findings.sort((a, b) => rank(a.grade) - rank(b.grade) || checks.get(a.check) - checks.get(b.check));
}

function nameOf(answer) {
  const arm = state.suite.arms.length > 1 ? ` [${texts[answer.arm]}]` : "";
  return texts[answer.id] + (answer.repeat ? ` #${answer.repeat}` : "") + arm;
}

const searchable = (numbers) => numbers.map((at) => texts[at] ?? "").join("\n").toLowerCase();

function filters() {
  const query = $("search").value.trim().toLowerCase();
  const [arm, check] = [$("arm").value, $("check").value];
  const inArm = (answer) => !arm || answer.arm === Number(arm);
  const inAnswer = (answer) => {
    answer.words ??= `${searchable([answer.id, answer.input, answer.key])}\n${rawText(answer).toLowerCase()}`;
    return answer.words.includes(query);
  };
  const inFinding = (finding) => (finding.words ??= searchable([finding.check, ...finding.lines])).includes(query);
  const finding = (item) =>
    inArm(item.answer) &&
    (!state.grades.size || state.grades.has(item.grade)) &&
    (!check || item.check === Number(check)) &&
    (!query || inFinding(item) || inAnswer(item.answer));
  const answer = (item) =>
    item.findings.some(finding) || (inArm(item) && !state.grades.size && !check && (!query || inAnswer(item)));
  return { finding, answer, inArm, arms: state.suite.arms.filter(({ name }) => inArm({ arm: name })) };
}

const rawText = (answer) => (answer.raw ?? []).map(([text]) => texts[text]).join("");

// Lists

/** Draws a page of items, and the next whenever the pane is scrolled near its end. Returns what draws one more. */
function fill(pane, parent, items, draw) {
  let drawn = 0;
  const drawMore = () => {
    for (const end = Math.min(drawn + PAGE, items.length); drawn < end; drawn++) parent.append(...draw(items[drawn], drawn));
  };
  pane.onscroll = () => pane.scrollTop + 3 * pane.clientHeight > pane.scrollHeight && drawMore();
  pane.scrollTop = 0;
  drawMore();
  return drawMore;
}

const countOf = (shown, all) => (shown === all ? number(all) : `${number(shown)} of ${number(all)}`);

function drawFindings(findings) {
  const pane = $("findings");
  const all = state.suite.findings.length;
  $("finding-count").textContent = countOf(findings.length, all);
  pane.replaceChildren(findings.length ? "" : make("p", "empty", all ? "No finding matches." : "No findings."));
  state.drawMore = fill(pane, pane, findings, (finding, at) => {
    const row = button(`finding ${finding.grade}`, () => chooseFinding(at), make("code", "", nameOf(finding.answer)));
    row.append(make("span", "", texts[finding.lines[0]]));
    row.tabIndex = at ? -1 : 0;
    row.id = `finding-${at}`;
    const before = findings[at - 1];
    if (before?.grade === finding.grade && before.check === finding.check) return [row];
    const title = make("span", "", texts[finding.check]);
    return [make("h3", "", badge(finding.grade), title, make("small", "", texts[finding.place])), row];
  });
}

function drawGrid(filter) {
  const cases = new Map();
  for (const answer of state.suite.all.filter(filter.inArm)) {
    if (!cases.has(answer.id)) cases.set(answer.id, []);
    cases.get(answer.id).push(answer);
  }
  const worst = (answers) => answers.reduce((least, answer) => Math.min(least, rank(answer.outcome)), Infinity);
  const rows = [...cases.values()].filter((answers) => answers.some(filter.answer)).sort((a, b) => worst(a) - worst(b));
  $("case-count").textContent = countOf(rows.length, cases.size);
  const heads = filter.arms.map((arm) => make("th", arm.verdict, texts[arm.name], make("small", "", arm.label)));
  const body = make("tbody");
  $("grid").replaceChildren(make("table", "", make("thead", "", make("tr", "", make("th", "", "case"), ...heads)), body));
  fill($("grid"), body, rows, (answers) => {
    const cells = filter.arms.map((arm) => make("td", "", ...answers.filter((a) => a.arm === arm.name).map(cell)));
    return [make("tr", "", make("th", "", texts[answers[0].id]), ...cells)];
  });
  body.querySelector(".cell")?.setAttribute("tabindex", "0");
}

function cell(answer) {
  const element = button(`cell ${answer.outcome}`, () => chooseCell(answer), SIGNS[answer.outcome]);
  element.title = element.ariaLabel = `${nameOf(answer)}: ${answer.outcome}`;
  element.tabIndex = -1;
  element.ariaCurrent = String(answer === state.answer);
  return (answer.cell = element);
}

// The chosen answer

function side(title, content, otherwise) {
  const body = content ? make("pre", "", ...content) : make("p", "empty", otherwise);
  return make("div", "", make("h3", "", title), body);
}

function piece([text, mark]) {
  return mark ? make(mark === "aside" ? "span" : "mark", mark, texts[text]) : texts[text];
}

function explained(finding) {
  const [message, ...details] = finding.lines.map((line) => texts[line]);
  const title = make("p", "", make("b", "", texts[finding.check]), make("small", "", texts[finding.place]));
  const because = texts[finding.because] && make("small", "", `because ${texts[finding.because]}`);
  const condition = texts[finding.condition] && make("code", "", texts[finding.condition]);
  const lines = [make("code", "message", message), ...details.map((line) => make("code", "", line))];
  return make("li", "", badge(finding.grade), title, because, condition, ...lines);
}

function drawDetail(answer) {
  const detail = $("detail");
  detail.hidden = !answer;
  if (!answer) return;
  const facts = [...("stale" in answer ? [`stale: ${texts[answer.stale]}`] : []), ...(answer.facts ?? []).map((f) => texts[f])];
  const heading = make("h2", "", badge(answer.outcome), nameOf(answer), make("span", "", facts.join(" · ")));
  if ("unanswered" in answer) {
    detail.replaceChildren(heading, make("p", "empty", texts[answer.unanswered] || "This case has no answer."));
    return;
  }
  const absent = answer.raw ? "none" : hidden;
  const sides = [
    side("Input", "input" in answer && [texts[answer.input]], absent),
    side("Key", "key" in answer && [texts[answer.key]], absent),
    side("Raw answer", answer.raw?.map(piece), absent),
  ];
  const outcomes = (answer.outcomes ?? []).map(([check, outcome]) =>
    make("li", "", badge(outcome === "blocked" ? "unread" : outcome, outcome), make("span", "", texts[check])),
  );
  const extras = (answer.extras ?? []).map(([title, text]) =>
    make("details", "", make("summary", "", title), make("pre", "", texts[text])),
  );
  const checks = make("ul", "checks", ...answer.findings.map(explained), ...outcomes);
  detail.replaceChildren(heading, make("div", "sides", ...sides), checks, ...extras);
  const mark = detail.querySelector("mark");
  if (mark) mark.parentNode.scrollTop = mark.offsetTop - 40;
}

function choose(answer, at) {
  for (const element of document.querySelectorAll('[aria-current="true"]')) element.ariaCurrent = "false";
  Object.assign(state, { answer, at });
  for (const element of [answer?.cell, $(`finding-${at}`)]) if (element) element.ariaCurrent = "true";
  drawDetail(answer);
}

/** Each list is one stop for Tab, at the item last chosen. */
function focus(pane, element) {
  pane.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  element.tabIndex = 0;
  $("detail").children[1].scrollIntoView({ block: "nearest" });
  element.focus();
}

function chooseFinding(at) {
  if (!state.findings[at]) return;
  while (!$(`finding-${at}`)) state.drawMore();
  choose(state.findings[at].answer, at);
  focus($("findings"), $(`finding-${at}`));
}

function chooseCell(answer) {
  choose(answer, state.findings.findIndex((finding) => finding.answer === answer));
  focus($("grid"), answer.cell);
}

// The page

function refresh() {
  const filter = filters();
  for (const tile of $("grades").children) tile.ariaPressed = String(state.grades.has(tile.dataset.grade));
  state.findings = state.suite.findings.filter(filter.finding);
  drawFindings(state.findings);
  drawGrid(filter);
  choose(state.findings[0]?.answer ?? state.suite.all.find(filter.answer), state.findings.length ? 0 : -1);
}

function toggleGrade(grade) {
  if (!state.grades.delete(grade)) state.grades.add(grade);
  refresh();
}

function tile(grade) {
  const { counts, meanings, findings, arms } = state.suite;
  const ungated = new Set(arms.filter((arm) => !arm.gate).map((arm) => arm.name));
  const aside = findings.filter((finding) => finding.grade === grade && ungated.has(finding.answer.arm)).length;
  const count = counts[grade] - aside;
  const title = make("b", "", grade, aside && ` +${number(aside)} not gated`);
  const meaning = make("small", "", meanings[grade] ?? "the suite's fault, not the model's");
  const element = button(count ? grade : `${grade} none`, () => toggleGrade(grade), make("strong", "", number(count)));
  element.append(title, meaning);
  element.dataset.grade = grade;
  return element;
}

function notice([kind, message, place, advice, gated]) {
  const hints = [place, advice].filter(Boolean).map((text) => make("small", "", text));
  return make("li", "", badge(kind, gated ? kind : `${kind}, not gated`), make("span", "", message), ...hints);
}

function offer(select, everything, numbers) {
  select.replaceChildren(new Option(everything, ""));
  for (const at of numbers) select.append(new Option(texts[at], at));
}

function openSuite(suite) {
  if (!suite.all) prepare(suite);
  state.suite = suite;
  [...$("suites").children].forEach((tab, at) => (tab.ariaPressed = String(suites[at] === suite)));
  $("summary").textContent = suites.length > 1 ? `${suite.name}: ${suite.summary}` : suite.summary;
  $("notices").replaceChildren(...suite.notices.map(notice));
  $("graded").hidden = !suite.all.length;
  $("grades").replaceChildren(...[...GRADES, ...(suite.counts.error ? ["error"] : [])].map(tile));
  offer($("arm"), "All arms", suite.arms.map((arm) => arm.name));
  offer($("check"), "All checks", suite.checks);
  clearFilters();
}

function clearFilters() {
  state.grades.clear();
  $("search").value = $("arm").value = $("check").value = "";
  refresh();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

function moveInGrid(from, down, right) {
  const cellsOf = (row) => [...(row?.querySelectorAll(".cell") ?? [])];
  const row = from.closest("tr");
  const cells = cellsOf(down ? row[down > 0 ? "nextElementSibling" : "previousElementSibling"] : row);
  cells[Math.min(cellsOf(row).indexOf(from) + right, cells.length - 1)]?.click();
}

function actionFor({ key, target }) {
  if (key === "Escape") return () => (target.blur(), clearFilters());
  if (target.matches("input")) return key === "Enter" && (() => chooseFinding(0));
  if (target.matches("select")) return null;
  const arrow = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] }[key];
  if (arrow && target.matches(".cell")) return () => moveInGrid(target, ...arrow);
  if (arrow && target.matches(".finding")) return () => chooseFinding(state.at + arrow[0]);
  if (/^[1-4]$/.test(key)) return () => toggleGrade(GRADES[key - 1]);
  return {
    j: () => chooseFinding(state.at + 1),
    k: () => chooseFinding(state.at - 1),
    g: () => (state.answer?.cell?.isConnected ? state.answer.cell : document.querySelector(".cell"))?.click(),
    t: switchTheme,
    "/": () => $("search").focus(),
  }[key];
}

document.onkeydown = (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
};
$("theme").onclick = switchTheme;
$("search").oninput = $("arm").onchange = $("check").onchange = refresh;
suites.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
if (suites.length > 1) {
  $("suites").append(...suites.map((suite) => button(suite.verdict, () => openSuite(suite), suite.name, badge(suite.verdict))));
}
openSuite(suites[0]);
