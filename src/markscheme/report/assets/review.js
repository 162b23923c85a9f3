// Turns the report into the review page: the queue, the count of what is left, blind mode, and live updates.

const review = {
  person: "",
  isBlind: false,
  /** Whether the list is the queue, and not the findings. */
  showsQueue: true,
  /** The answers that can be labelled, by ref. A ref names an answer with its content. */
  answers: new Map(),
  /** The server's `{version, byRef, notices}`. */
  labels: null,
  /** The refs whose labels are on their way to the server. */
  saving: new Set(),
  /** The notes that were typed and not yet saved, by ref. */
  drafts: new Map(),
  problems: new Map(),
};

const switchBlind = () => setMode({ isBlind: !review.isBlind });
const switchList = () => setMode({ showsQueue: !review.showsQueue });

const REVIEW_KEYS = [
  {
    keys: Object.keys(LABELS),
    does: `label: ${Object.values(LABELS).map(labelName).join(", ")}`,
    run: (key) => giveLabel(LABELS[key]),
    writes: true,
  },
  { keys: ["n"], does: "write a note; Enter ends it", run: () => $("note").focus() },
  { keys: ["u"], does: "undo your latest label", run: undoLabel, writes: true },
  { keys: ["b"], does: "switch blind mode on or off", run: switchBlind },
  { keys: ["q"], does: "switch between the queue and the findings", run: switchList },
];

function startReview() {
  const data = JSON.parse($("data").textContent);
  Object.assign(review, { person: data.review.person, isBlind: data.review.blind, labels: data.labels });
  tryStorage(() => Object.assign(review, JSON.parse(sessionStorage.getItem(location.search))));
  Object.assign(hooks, {
    onReport: indexAnswers,
    beforeDraw: drawModes,
    hidesVerdict: (answer) => review.isBlind && !ownLabel(answer),
    list: (filter) => (review.isBlind || (review.showsQueue && !state.subset) ? queueList(filter) : null),
    isPending: (answer) => !ownLabel(answer),
    notices: () => review.labels.notices,
    rowSuffix: labelBadge,
    onShow: drawLabelBar,
  });
  KEYS.unshift(...REVIEW_KEYS);
  $("tools").prepend(identified("progress", make("div")), identified("blind", button("tool", switchBlind, "Blind")));
  $("list-heading").append(identified("list-switch", button("link", switchList)));
  addLabelBar();
  onbeforeunload = (event) => {
    if (review.saving.size) event.preventDefault();
  };
  start(data);
  writeAddress("replaceState");
  poll();
}

function indexAnswers() {
  const { suites, review: { refs } } = state.report;
  refs.forEach((ref, index) => (suites[0].answers[index].ref = ref));
  review.answers = new Map(suites[0].answers.filter(({ ref }) => ref).map((answer) => [answer.ref, answer]));
}

/** Shows a new grading or new labels, and stays at the same place. */
function applyUpdates(updates) {
  const focused = [$("findings"), $("grid")].find((pane) => pane.contains(document.activeElement));
  review.labels = updates.labels ?? review.labels;
  if (updates.report) {
    // While no answer is shown, the address still has the place from before.
    const address = state.answer ? currentAddress() : location.hash.slice(1);
    showReport(updates.report, address, { keepScroll: true });
  } else if (updates.labels) {
    drawAll({ keepScroll: !review.isBlind });
  }
  if (focused && (updates.report || updates.labels)) focusIn(focused);
  return updates;
}

/** The modes last as long as the tab and the link do. */
function setMode(changes) {
  const { isBlind, showsQueue } = Object.assign(review, changes);
  tryStorage(() => sessionStorage.setItem(location.search, JSON.stringify({ isBlind, showsQueue })));
  drawAll();
  writeAddress("replaceState");
}

function drawModes() {
  const { isBlind, answers } = review;
  if (isBlind) Object.assign(state, { view: "answers", grades: new Set(), check: "", subset: null });
  document.body.classList.toggle("blind", isBlind);
  $("blind").ariaPressed = String(isBlind);
  $("list-switch").textContent = review.showsQueue ? "Show the findings" : "Show the queue";
  const done = [...answers.values()].filter(ownLabel).length;
  const differing = isBlind ? 0 : [...answers.values()].filter(peopleDiffer).length;
  const counts = [`${number(answers.size - done)} left`, differing && `people differ on ${number(differing)}`].filter(Boolean);
  fill($("progress"), [make("p", "", make("b", "", `${number(done)} labelled`), counts.join(" · ")), bar(done / (answers.size || 1))]);
}

/** In blind mode the queue's sections would give the verdicts away, so those that come first are shuffled together. */
function queueList(filter) {
  let sections = state.report.review.queue;
  if (review.isBlind) {
    const shuffled = (isFirst) => sections.filter((section) => section.isFirst === isFirst).flatMap(({ refs }) => refs).sort();
    sections = [{ title: "In random order", refs: [...shuffled(true), ...shuffled(false)] }];
  }
  const items = sections.flatMap(({ title, refs }) => {
    const answers = refs.map((ref) => review.answers.get(ref)).filter(filter.answer);
    const heading = { title, remark: `${number(answers.filter((answer) => !ownLabel(answer)).length)} left` };
    return answers.map((answer) => answerItem(answer, answer.findings.find(filter.finding), heading));
  });
  return { title: "Queue", count: countOf(items.length, review.answers.size), items };
}

function labelBadge(answer) {
  const own = ownLabel(answer);
  if (!hooks.hidesVerdict(answer) && peopleDiffer(answer)) return badge("warning", "people differ");
  return own && badge(own.label, `you: ${labelName(own.label)}`);
}
