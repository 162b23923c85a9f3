// Draws what stands above the lists: the verdict, the notices, the tiles and the filters. Also switches the theme.

const THEME_KEY = "markscheme-theme";
const HIDDEN_VERDICT = { verdict: "note", headline: "Blind review", summary: "A verdict shows once you have labelled its answer." };

function drawHeader() {
  const { report, suite } = state;
  const isOneSuite = report.suites.length === 1;
  const isHidden = hooks.hidesVerdict(null);
  const { verdict, headline, summary } = isHidden ? HIDDEN_VERDICT : { ...report, summary: suite.summary };
  $("header").className = verdict;
  document.querySelector("h1").textContent = headline;
  $("subject").textContent = report.subject;
  $("summary").textContent = isOneSuite ? summary : `${suite.name}: ${summary}`;
  document.title = `${headline} · ${report.subject}`;
  const suiteTab = (other) => toggle(other.verdict, other === suite, () => openSuite(other), other.name, badge(other.verdict));
  fill($("suites"), isOneSuite ? [] : report.suites.map(suiteTab));
  const viewTab = ([view, title]) => toggle("", view === state.view, () => showView(view), title);
  fill($("views"), suite.answers.length ? Object.entries({ answers: "Answers", scores: "Scores" }).map(viewTab) : []);
  const notices = suite.notices.filter(({ kind }) => !isHidden || kind === "error");
  fill($("notices"), [...notices, ...hooks.notices()].map(notice));
}

function notice({ kind, message, place, advice, gated = true, excerpt }) {
  const hints = [place, advice].filter(Boolean).map((text) => make("small", "", text));
  const text = make("div", "", make("span", "", message), hints, excerpt && make("pre", "", excerpt));
  return make("li", `notice-${kind}`, badge(kind, gated ? kind : `${kind}, not gated`), text);
}

/** The tiles count the findings that a click on them would list. */
function drawTiles(filter) {
  const { findings, arms, meanings } = state.suite;
  const ungated = new Set(arms.filter((arm) => !arm.gate && arm.name !== state.arm).map((arm) => arm.name));
  const byGrade = Map.groupBy(findings.filter(filter.anyGrade), (finding) => finding.grade);
  const grades = findings.some(({ grade }) => grade === "error") ? [...GRADES, "error"] : GRADES;
  const focused = [...$("grades").children].indexOf(document.activeElement);
  const tiles = grades.map((grade) => {
    const all = byGrade.get(grade) ?? [];
    const aside = all.filter(({ answer }) => ungated.has(answer.arm)).length;
    const count = all.length - aside;
    const title = make("b", "", grade, aside > 0 && ` +${number(aside)} not gated`);
    const content = [make("strong", "", number(count)), title, make("small", "", meanings[grade])];
    const tile = toggle(count ? grade : `${grade} none`, state.grades.has(grade), () => toggleGrade(grade), content);
    return Object.assign(tile, { title: meanings[grade] });
  });
  fill($("grades"), tiles);
  tiles[focused]?.focus();
}

function drawFilters() {
  const { suite, subset } = state;
  if ($("search").value !== state.query) $("search").value = state.query;
  offer($("arm"), "All arms", suite.arms.map(({ name }) => name), state.arm);
  offer($("check"), "All checks", suite.checks, state.check);
  $("subset").hidden = !subset;
  $("subset").textContent = subset ? `${SUBSETS[subset.kind].title(subset)} ✕` : "";
}

function offer(select, everything, names, chosen) {
  fill(select, [new Option(everything, ""), names.map((name) => new Option(name, name))]);
  select.value = chosen;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  tryStorage(() => localStorage.setItem(THEME_KEY, dataset.theme));
}

function restoreTheme() {
  const theme = tryStorage(() => localStorage.getItem(THEME_KEY));
  if (theme) document.documentElement.dataset.theme = theme;
}

/** The result of `use`, or null in a sandboxed page, which has no storage. */
function tryStorage(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
