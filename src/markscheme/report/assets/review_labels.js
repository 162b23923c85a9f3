// The bar below the answer, in which a label is given, and the saving and undoing of labels.

const LABELS = { c: "clean", f: "fatal", r: "risky", m: "missed", h: "harmless", w: "key-wrong" };

const labelName = (label) => (label === "key-wrong" ? "key is wrong" : label);
const labelsOf = (answer) => review.labels.byRef[answer?.ref] ?? [];
const ownLabel = (answer) => labelsOf(answer).find(({ by }) => by === review.person);
const peopleDiffer = (answer) => new Set(labelsOf(answer).map(({ label }) => label)).size > 1;

function addLabelBar() {
  const choice = ([key, label]) => {
    const element = button(`choice ${label}`, () => giveLabel(label), make("kbd", "", key), labelName(label));
    return Object.assign(element, { value: label });
  };
  const note = identified("note", make("input"), { placeholder: "A note for the label (n)", ariaLabel: "Note", maxLength: 10000 });
  note.oninput = () => review.drafts.set(state.answer.ref, note.value);
  note.onkeydown = onNoteKey;
  const bar = make(
    "section",
    "",
    identified("problems", make("div"), { role: "alert" }),
    identified("opinions", make("div")),
    make("div", "choices", Object.entries(LABELS).map(choice)),
    make("div", "more", note, identified("undo", button("tool", undoLabel, "Undo")), button("tool", () => stepInList(1), "Next")),
    identified("saved", make("p"), { role: "status" }),
  );
  $("detail-card").append(identified("label-bar", bar, { ariaLabel: "Your label" }));
}

const identified = (id, element, properties) => Object.assign(element, { id }, properties);

/** Enter adds the note to the label that the answer has. If it has none, the note waits for one. */
function onNoteKey(event) {
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.stopPropagation();
  event.preventDefault();
  $("note").blur();
  const own = ownLabel(state.answer);
  if (event.key === "Enter" && own && own.note !== $("note").value.trim()) giveLabel(own.label, { moveOn: false });
}

function drawLabelBar() {
  const { answer } = state;
  const own = ownLabel(answer);
  for (const choice of document.querySelectorAll(".choice")) {
    Object.assign(choice, { disabled: !answer?.ref, ariaPressed: String(choice.value === own?.label) });
    choice.title = state.suite.meanings[choice.value] ?? "";
  }
  const note = review.drafts.get(answer?.ref) ?? own?.note ?? "";
  if ($("note").value !== note) $("note").value = note;
  $("note").disabled = !answer?.ref;
  fill($("opinions"), answer ? opinions(answer) : []);
}

/** What the grader and each person say of an answer. In blind mode, other people's labels are hidden too. */
function opinions(answer) {
  if (answer.isHeldOut) return [make("p", "", "A held-out answer can be labelled only with --reveal.")];
  if (!answer.ref || hooks.hidesVerdict(answer) || !labelsOf(answer).length) return [];
  const opinion = (who, label, note) => make("p", "", badge(label, labelName(label)), make("b", "", who), note);
  return [
    peopleDiffer(answer) && make("p", "differ", "People differ on this answer. Each label is kept."),
    opinion("the grader", answer.findings[0]?.grade ?? "clean"),
    labelsOf(answer).map(({ by, label, note }) => opinion(by === review.person ? "you" : by, label, note)),
  ];
}

/** Labels the chosen answer. The page moves on at once, and comes back if the label cannot be saved. */
async function giveLabel(label, { moveOn = !review.isBlind } = {}) {
  const { answer } = state;
  if (!answer?.ref || state.view !== "answers") return;
  const [{ ref }, name] = [answer, nameOf(answer)];
  const note = $("note").value.trim();
  review.saving.add(ref);
  if (moveOn) chooseNextUnlabelled();
  try {
    await ask("/label", { ref, label, note });
    review.drafts.delete(ref);
    showProblem(name, "");
    $("saved").textContent = `Saved: ${name}, ${labelName(label)}.`;
  } catch (error) {
    showProblem(name, `Not saved: ${name}, ${labelName(label)}: ${error.message}`);
    $("saved").textContent = "";
    const same = state.suite.cases.get(answer.id)?.find(({ arm, repeat }) => arm === answer.arm && repeat === answer.repeat);
    if (same) chooseAnswer(same);
  }
  review.saving.delete(ref);
}

async function undoLabel() {
  try {
    const { undone } = await ask("/undo", {});
    const answer = review.answers.get(undone);
    if (answer) chooseAnswer(answer);
    $("saved").textContent = answer ? `Undone: your label of ${nameOf(answer)}.` : "Undone.";
  } catch (error) {
    $("saved").textContent = `Not undone: ${error.message}`;
  }
}

function chooseNextUnlabelled() {
  const { items, cursor } = state;
  const isLeft = ({ answer }) => answer.ref && !ownLabel(answer) && !review.saving.has(answer.ref);
  const after = items.findIndex((item, index) => index > cursor && isLeft(item));
  chooseItem(after >= 0 ? after : items.findIndex(isLeft));
}

/** Shows a problem until the same `subject` is given an empty message. */
function showProblem(subject, message) {
  if ((review.problems.get(subject) ?? "") === message) return;
  review.problems.set(subject, message);
  const messages = [...review.problems.values()].filter(Boolean);
  fill($("problems"), messages.map((text) => make("p", "", text)));
}
