// Lays out a conversation, or a plain answer's tool calls, with the turns and calls of the chosen finding marked.

/** The first place of a finding is the offending one, and the others are what it was compared with. */
function placeClass(place, finding) {
  const position = finding?.places.indexOf(place) ?? -1;
  if (position < 0) return "";
  return `${finding.grade} ${position ? "involved" : "chosen"}`;
}

function conversation({ turns, calls }, finding) {
  const made = Map.groupBy(calls, (call) => call.turn);
  const answered = new Map(calls.map((call) => [call.resultTurn, call]));
  return turns.map(({ role, text, name }, index) => {
    const place = `turns[${index}]`;
    const failure = answered.get(index)?.failed && badge("error", "failed");
    const heading = make("p", "who", make("b", "", role), name, failure, make("small", "", place));
    const parts = [heading, text && make("pre", "", text), (made.get(index) ?? []).map((call) => toolCall(call, finding))];
    return make("div", `turn by-${role} ${placeClass(place, finding)}`, parts);
  });
}

/** A call with its arguments, and with its result unless a turn holds that. */
function toolCall(call, finding) {
  const place = `calls[${call.index}]`;
  const hasOwnResult = call.resultTurn === null && call.result !== undefined;
  return make(
    "div",
    `call ${placeClass(place, finding)}`,
    make("p", "who", make("code", "", call.name), call.failed && badge("error", "failed"), make("small", "", place)),
    make("pre", "", call.arguments),
    hasOwnResult && make("pre", "aside", `→ ${call.result}`),
  );
}
