// Keeps the view, the filters and the chosen finding in the address, for reloading, for links and for Back.

let addressRetry = 0;

const findingsOfCheck = (answer, check) => [...answer.findings, ...answer.fixed].filter((item) => item.check === check);

/** The state as the part of an address after `#`. It holds names and no positions, so it outlives a regrading. */
function currentAddress() {
  const { report, suite, answer } = state;
  const finding = hooks.hidesVerdict(answer) ? null : state.finding;
  const fields = {
    suite: report.suites.length > 1 && suite.name,
    view: state.view !== "answers" && state.view,
    id: answer?.id,
    arm: answer?.arm,
    repeat: answer?.repeat,
    check: finding?.check,
    nth: finding && findingsOfCheck(answer, finding.check).indexOf(finding),
    search: state.query,
    "only-grades": [...state.grades].join(),
    "only-arm": state.arm,
    "only-check": state.check,
  };
  const entries = Object.entries(fields).filter(([, value]) => value);
  for (const [name, value] of Object.entries(state.subset ?? {})) entries.push([`subset-${name}`, value]);
  return String(new URLSearchParams(entries));
}

/** Sets the state from an address, leaving out what this report does not have. Returns the id of a missing answer. */
function readAddress(address) {
  const fields = Object.fromEntries(new URLSearchParams(address));
  const suite = state.report.suites.find(({ name }) => name === fields.suite) ?? state.report.suites[0];
  const answer = suite.cases
    .get(fields.id)
    ?.find(({ arm, repeat }) => arm === (fields.arm ?? arm) && repeat === Number(fields.repeat ?? 0));
  const ofCheck = answer && findingsOfCheck(answer, fields.check);
  const subset = Object.entries(fields)
    .filter(([name]) => name.startsWith("subset-"))
    .map(([name, value]) => [name.slice("subset-".length), value]);
  Object.assign(state, {
    suite,
    view: fields.view === "scores" ? "scores" : "answers",
    query: fields.search ?? "",
    grades: new Set(fields["only-grades"]?.split(",").filter((grade) => [...GRADES, "error"].includes(grade))),
    arm: suite.arms.find(({ name }) => name === fields["only-arm"])?.name ?? "",
    check: suite.checks.find((check) => check === fields["only-check"]) ?? "",
    subset: Object.hasOwn(SUBSETS, fields["subset-kind"]) ? Object.fromEntries(subset) : null,
    answer: answer ?? null,
    finding: ofCheck?.[fields.nth ?? 0] ?? ofCheck?.[0] ?? answer?.findings[0] ?? null,
    displaced: null,
  });
  return answer ? undefined : fields.id;
}

/** Puts the state in the address. `how` is "pushState", for a step that Back undoes, or "replaceState". */
function writeAddress(how = "pushState") {
  const wanted = `#${currentAddress()}`;
  clearTimeout(addressRetry);
  if (wanted === (location.hash || "#")) return;
  try {
    history[how](null, "", wanted);
  } catch {
    // Safari throws when changes come too fast, as when a key is held down. Other browsers ignore them.
  }
  if (wanted !== (location.hash || "#")) addressRetry = setTimeout(writeAddress, 1000, how);
}
