// Draws the scores: the tables by arm and group, each check's rate, and the measures. A figure leads to its answers.

/** A share as a percentage. Only all is 100%, and only none is 0%. */
function percent(share) {
  if (share === null) return "–";
  if (share === 0 || share === 1) return `${100 * share}%`;
  return `${Math.min(Math.max(100 * share, 0.1), 99.9).toFixed(1)}%`;
}

const decimal = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });

function drawScores() {
  const { arms, groups, rates, measures } = state.suite.scores;
  fill($("scores"), [
    scoreCard("Arms", "", armTable(arms)),
    rates.length > 0 && scoreCard("Checks", "The share of answers that pass, with its 95% interval", rateTable(rates)),
    measures.map(measureCard),
    groups.length > 0 && scoreCard("Groups", "", groupTable(groups)),
  ]);
}

function scoreCard(title, remark, ...content) {
  const heading = make("h2", "", make("b", "", title), make("span", "", remark));
  return make("section", "card", heading, make("div", "tables", content));
}

/** A table. The first `named` columns hold names, and the rest figures. A cell may be given ready made. */
function table(headings, rows, named = 1) {
  const cell = (tag) => (content, index) => {
    if (content instanceof HTMLTableCellElement) return content;
    return make(tag, index < named ? "" : "figure", content);
  };
  const body = rows.map((row) => make("tr", "", row.map(cell("td"))));
  return make("table", "", make("thead", "", make("tr", "", headings.map(cell("th")))), make("tbody", "", body));
}

/** A figure that opens the answers behind it. `filters` are fields of `state`. */
function link(className, filters, ...content) {
  return button(`link ${className}`, () => showAnswers(filters), ...content);
}

const countLink = (count, tone, filters) => (count ? link(tone, filters, number(count)) : make("span", "zero", "0"));

// Arms and groups

const SCORE_HEADINGS = ["answers", "clean answers", ...GRADES.map((grade) => `${grade} findings`)];

function scoreCells(score, filters) {
  const findings = GRADES.map((grade) => countLink(score.counts[grade], grade, { ...filters, grades: new Set([grade]) }));
  return [countLink(score.answers, "", { subset: { kind: "all" }, ...filters }), number(score.clean), ...findings];
}

function armTable(scores) {
  const repeats = scores.reduce((most, { passK }) => Math.max(most, passK.length), 0);
  const ks = [...new Set([1, 2, 4, repeats])].filter((k) => k && k <= repeats).sort((a, b) => a - b);
  const rows = scores.map((score, index) => {
    const { name, verdict, label } = state.suite.arms[index];
    return [name, badge(verdict, label), ...scoreCells(score, { arm: name }), ...ks.map((k) => percent(score.passK[k - 1] ?? null))];
  });
  const passK = (k) => described(make("span", "", `pass^${k}`), `the chance that ${plural(k, "answer")} to a case are all clean`);
  return table(["arm", "verdict", ...SCORE_HEADINGS, ...ks.map(passK)], rows, 2);
}

function groupTable(groups) {
  const rows = groups.map((score) => {
    const filters = { arm: score.arm, subset: { kind: "group", name: score.group } };
    return [score.group || "(none)", score.arm, ...scoreCells(score, filters)];
  });
  return table(["group", "arm", ...SCORE_HEADINGS], rows, 2);
}

// Rates

function rateTable(rates) {
  const rows = rates.flatMap(({ check, arms }) =>
    arms.map((rate, index) => {
      const behind = (kind) => ({ arm: rate.arm, subset: { kind, name: check } });
      const failed = rate.applied - rate.passed;
      const name = index ? "" : make("td", "first", check);
      if (!rate.applied) return [name, rate.arm, make("small", "", "applied to no answer"), "", "", "", ""];
      const share = rate.passed / rate.applied;
      const description = `${check}, ${rate.arm}: ${number(rate.passed)} of ${plural(rate.applied, "answer")} passed`;
      const picture = link("wide", behind(failed ? "failed" : "passed"), bar(share, rate.interval, failed ? "" : "pass"));
      return [
        name,
        rate.arm,
        make("td", "picture", described(picture, description)),
        make("b", "", percent(share)),
        make("small", "", rate.interval?.map(percent).join(" – ")),
        countLink(rate.passed, "", behind("passed")),
        countLink(failed, "fatal", behind("failed")),
      ];
    }),
  );
  const headings = ["check", "arm", "", "rate", "95% interval", "answers passed", "answers failed"];
  return Object.assign(table(headings, rows, 3), { className: "rates" });
}

/** A bar from 0 to 1, with a whisker for the interval if there is one. */
function bar(share, interval, className = "") {
  const element = make("span", `bar ${className}`, make("i", "share"), interval && make("i", "interval"));
  const [low, high] = interval ?? [share, share];
  for (const [name, value] of Object.entries({ share, low, high })) element.style.setProperty(`--${name}`, value);
  return element;
}

// Measures

function measureCard({ name, because, arms }) {
  const draw = { mean: meanTable, count: countTable, confusion: confusionTable, fields: fieldTable };
  const tables = arms.map((result) => {
    const behind = (by, value) => {
      const subset = Object.entries({ kind: "measure", name, by, value }).filter(([, part]) => part);
      return { arm: result.arm, subset: Object.fromEntries(subset) };
    };
    const content = result.rows.length ? draw[result.shape](result, behind) : make("p", "empty", "It applied to no answer.");
    return make("div", "of-arm", state.suite.arms.length > 1 && make("h3", "", result.arm), content);
  });
  return scoreCard(name, because, tables);
}

/** A figure of a measure. Rows that stand for held-out or surplus values have no answers to list. */
function measureLink(count, className, filters) {
  const { by, value } = filters.subset;
  if (count && [by, value].some((label) => state.report.unlisted.includes(label))) return number(count);
  return countLink(count, className, filters);
}

function meanTable({ rows }, behind) {
  const areShares = rows.every(({ mean }) => mean >= 0 && mean <= 1);
  const cells = rows.map(({ by, mean, n, undecided }) => [
    by || "all",
    make("td", areShares ? "picture" : "", areShares && described(link("wide", behind(by), bar(mean)), `mean ${decimal(mean)}`)),
    link("", behind(by), decimal(mean)),
    measureLink(n, "", behind(by)),
    measureLink(undecided, "risky", behind(by, state.report.undecided)),
  ]);
  return table(["", "", "mean", "values", "undecided"], cells, 2);
}

function countTable({ rows }, behind) {
  const most = rows.reduce((largest, { times }) => Math.max(largest, times), 1);
  const cells = rows.map(({ by, value, times }) => [
    by ? `${by} → ${value}` : value,
    make("td", "picture", bar(times / most)),
    measureLink(times, "", behind(by, value)),
  ]);
  return table(["value", "", "count"], cells, 2);
}

/** A heat map. A cell's colour follows its share of the row: green on the diagonal, and red off it. */
function confusionTable({ rows, columns }, behind) {
  const cells = rows.map(({ label, counts, precision, recall }) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    const heat = counts.map((count, index) => {
      const tone = columns[index] === label ? "pass" : "fatal";
      const cell = make("td", `heat ${count ? tone : ""}`, measureLink(count, "wide", behind(label, columns[index])));
      // The square root spreads the small shares, which most mistakes have.
      cell.style.setProperty("--share", Math.sqrt(count / total));
      cell.title = `expected ${label}, given ${columns[index]}: ${number(count)}`;
      return cell;
    });
    return [label, ...heat, percent(precision), percent(recall)];
  });
  const headings = ["expected\u00a0↓ given\u00a0→", ...columns.map((label) => make("th", "heat", label)), "precision", "recall"];
  return Object.assign(table(headings, cells), { className: "confusion" });
}

function fieldTable({ rows, columns, note }, behind) {
  const cells = rows.map(({ label, counts, precision, recall }) => [
    link("path", behind(label), label),
    ...counts.map((count, index) => measureLink(count, index ? "fatal" : "", behind(label, columns[index]))),
    percent(precision),
    percent(recall),
  ]);
  return [
    Object.assign(table(["field", ...columns, "precision", "recall"], cells), { className: "fields" }),
    note && make("p", "empty", link("risky", behind(state.report.undecided), note)),
  ];
}
