// What the page shows now, and the few points at which the review page differs from the report.

const state = {
  report: null,
  suite: null,
  /** "answers" or "scores". */
  view: "answers",

  // The filters. See filters.js.
  query: "",
  grades: new Set(),
  arm: "",
  check: "",
  /** The answers behind a figure of the scores, as `{kind, name, by, value}`, or null. */
  subset: null,

  /** The chosen answer, and its chosen finding if it has one. */
  answer: null,
  finding: null,
  /** The rows of the list, each `{answer, finding, heading, text}`. */
  items: [],
  /** The index of the row that was last chosen. It stays while an answer that has no row is shown. */
  cursor: -1,
  /** The choice that a filter hid. It comes back with the filter's removal, unless another is made. */
  displaced: null,
};

/** The review page replaces these. */
const hooks = {
  /** Called when `state.report` is new, and then before each drawing of the whole page. */
  onReport: () => {},
  beforeDraw: () => {},
  /** Whether to hide what the grader says of this answer or, given null, of the suite. */
  hidesVerdict: (answer) => false,
  /** The list's `{title, count, items}`, or null for the findings. */
  list: (filter) => null,
  /** Whether an answer still waits for the reader. The page opens on the first that does. */
  isPending: (answer) => true,
  /** Notices to show after the suite's own. */
  notices: () => [],
  /** Something to show at the end of an answer's row. */
  rowSuffix: (answer) => null,
  /** Called when an answer has been drawn. */
  onShow: () => {},
};

/** An answer's name, as the text report gives it. */
function nameOf(answer) {
  let name = answer.id;
  if (answer.repeat) name += ` #${answer.repeat}`;
  if (state.suite.arms.length > 1) name += ` [${answer.arm}]`;
  return name;
}
