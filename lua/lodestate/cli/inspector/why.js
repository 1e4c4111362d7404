// The why panel: the decision that made a move, and what agent:why() would say at this position.

const COUNTDOWN_WORDS = {
  trigger: (name) => `trigger ${name} expires`,
  cooldown: (name) => `cooldown ${name} ends`,
  opens: (name) => `window ${name} opens`,
  closes: (name) => `window ${name} closes`,
  cue: (name) => `a cue of ${name} fires`,
};

const MOST_TAKEN_SHOWN = 4; // The events have them all.

const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

function reasonName(reason) {
  const { cause, name, rule, state, to } = reason;
  const kind = cause === "rule" ? `${state ?? "any-state"} rule ${rule}` : cause;
  return [
    faint(`${kind} `),
    name !== undefined && element("b", name),
    to !== undefined && [
      name !== undefined && " ",
      element("span.target", "→ ", element(name === undefined ? "b" : "span", to)),
    ],
  ];
}

function reasonRow(reason, spent, { priority, hasBadge = true, note }) {
  const verdict = element("span.verdict", verdictWords(reason.verdict ?? ""));
  verdict.dataset.verdict = reason.verdict;
  // The engine's words begin with the verdict, which the badge has said.
  const text = wordsAt(reason, spent);
  const said = text.startsWith(verdict.textContent) ? verdict.textContent.length : 0;
  return element(
    "tr",
    element(
      "td.name",
      reasonName(reason),
      Boolean(priority) && [" ", element("small.priority", `priority ${priority}`)],
    ),
    element("td", reason.verdict && hasBadge && verdict),
    element("td.words", element("span", text.slice(said).replace(/^:? /, "")), note),
  );
}

function reasonGroup(kind, heading, rows) {
  const title = element("th", heading);
  title.colSpan = 3;
  return rows.length > 0 && element(`tbody.${kind}`, element("tr", title), rows);
}

function candidateRows(candidates, spent) {
  return candidates.map((reason) =>
    reasonRow(reason, spent, {
      priority: reason.cause !== "transit" && reason.priority,
      note: reason.chance && element("span.chance", ` chance ${percent(reason.chance)}`),
    }),
  );
}

function lostRows(lost) {
  return lost.map((reason) => {
    const fate = reason.cause === "request" ? "expired" : "dropped";
    const note = faint(` (${fate} at tick ${reason.tick ?? 0})`);
    return reasonRow(reason, 0, { hasBadge: reason.verdict !== "moves", note });
  });
}

// The why names the first few messages, and the agent's inbox knows where each came from.
function messageRows(messages, spent, track, at, actions) {
  if (!messages.length) return [];
  const dueTime = ({ time, letter }) => time + letter.delay;
  const pending = track.inbox
    .filter((sent) => sent.at <= at && !(sent.letter.end?.at <= at))
    .sort((a, b) => dueTime(a) - dueTime(b));
  const rows = messages.map((reason) => {
    const index = pending.findIndex(({ name }) => name === reason.name);
    const letter = index >= 0 && pending.splice(index, 1)[0].letter;
    const note = letter && [originOf(letter, actions), faint(", "), fateOf(letter, actions)];
    return reasonRow(reason, spent, { note });
  });
  const more = element("td.faint", `and ${counted(pending.length, "more message")}`);
  more.colSpan = 3;
  return pending.length > 0 ? [...rows, element("tr", more)] : rows;
}

// A trace of format 1 has no why between a request's arrival and the next decision.
function undecidedRows(track, noted, at) {
  const spans = track.lanes.map((lane) => itemAt(lane, at));
  return spans
    .filter((span) => span && !(span.end?.at <= at) && !(span.at <= noted?.at))
    .filter(({ event }) => !noted?.why.candidates.some(({ name }) => name === event.name))
    .map(({ event: { name, priority } }) =>
      reasonRow({ cause: "request", name, text: "waits for the next decision" }, 0, { priority }),
    );
}

function factList(...facts) {
  const shown = facts.flat().filter(Boolean);
  return element(
    "p.faint",
    shown.flatMap((fact, index) => [index > 0 && " · ", fact]),
  );
}

// The parameters, the triggers that are set and the windows that are open.
function valueList(track, at) {
  const values = [...track.series.values()].map(({ kind, noun, name, items }) => {
    const value = itemAt(items, at)?.value;
    if (kind === "param") return value !== undefined && element("span", `${name} = ${value}`);
    if (kind === "speed")
      return value !== 1 && value !== undefined && element("span", `speed ${value}`);
    return kind !== "paused" && value && element("span.on", `${noun ?? kind} ${name}`);
  });
  return values.some(Boolean) && element("p.values", values);
}

// What will happen by time alone.
function countdownList(track, at, why, spent, trace) {
  const pause = itemAt(track.series.get("paused paused")?.items ?? [], at);
  const pauseLeft =
    pause?.value && pause.length && pause.time + flicksOf(pause.length) - trace.timeAt(at, track);
  const countdowns = [
    pauseLeft > 0 && `the pause ends in ${seconds(pauseLeft)}`,
    ...(why.countdowns ?? []).map(({ kind, name, until }) => {
      const left = seconds(Math.max(0, flicksOf(until ?? 0) - spent));
      return `${COUNTDOWN_WORDS[kind]?.(name) ?? name} in ${left}`;
    }),
  ].filter(Boolean);
  return (
    countdowns.length > 0 &&
    element(
      "p.countdowns",
      countdowns.map((words) => element("span", words)),
    )
  );
}

// The playhead, the fade, the results that were cut, and the kept messages.
function playbackList({ playhead, fade, cuts = [], kept }, spent) {
  const { position = 0, since = 0, speed = 0 } = playhead ?? {};
  const reached = flicksOf(position) + Math.round(Math.max(0, spent - flicksOf(since)) * speed);
  const fadeLeft = fade && clamp(flicksOf(fade.until) - spent, 0, flicksOf(fade.length));
  const facts = [
    playhead && element("span.playhead", `playhead ${seconds(reached)}, speed ${speed}`),
    fade &&
      element(
        "span.fade",
        `fading from ${fade.from}, weight ${(fadeLeft / flicksOf(fade.length)).toFixed(2)}, `,
        `${seconds(fadeLeft)} left`,
      ),
    ...cuts.map(({ expression, result, value = 0 }) =>
      element("span.cut", `${expression} is ${result}, and counts as ${value}`),
    ),
    kept && element("span.kept", `keeps ${kept.join(", ")}`),
  ];
  return facts.some(Boolean) && element("p.playback", facts);
}

// Format 1 has no running times, so its words are those of the tick in which they were noted.
function timeFacts(trace, why, spent) {
  if (trace.format === 1)
    return why.length ? `takes ${seconds(flicksOf(why.length))}` : why.waiting;
  const length = why.length && !why.finished ? ` of ${seconds(flicksOf(why.length))}` : "";
  // A state that never took any time has nothing to finish.
  const words = why.finished ? why.length > 0 && "finished" : wordsAt(why, spent);
  return [
    element("span.spent", length ? hundredths(spent) : seconds(spent), length),
    words && element("span.waiting", words),
  ];
}

function entryWords(visit, trace) {
  const when = trace.ticks.when(visit.at);
  if (visit.kind === "move") return `entered ${when} by ${causeOf(visit)}`;
  return `${ARRIVALS.get(visit.cause) ?? visit.cause} it ${when}`;
}

// A message is no candidate until it arrives, so those that could move the agent are named apart.
function awaitedList(state, isLayer) {
  const ways = waysOutOf(state, isLayer).filter(({ item }) => item);
  const items = holdersOf(state)
    .filter((holder) => holder !== state.machine || !isEnd(state, isLayer))
    .flatMap(({ on }) => on ?? []);
  const firstOf = ({ message }) =>
    items.find((each) => each.message === message && (each.function || takesAlways(each)));
  const words = new Set([
    ...ways.map(({ item }) => `${item.message} → ${item.to}`),
    ...items
      .filter((item) => item.function && firstOf(item) === item)
      .map(({ message }) => `${message} (a function)`),
  ]);
  return (
    words.size > 0 && element("p.awaited", `Messages that may move it: ${[...words].join(", ")}`)
  );
}

function standingSection(track, visit, at, actions) {
  const { trace } = actions;
  const latest = itemAt(track.whys, at);
  const noted = latest?.kind === "stay" ? latest : null;
  const isMove = visit.at === at && visit.why;
  if (isMove && !noted) return null;
  const why = noted?.why ?? { candidates: [], messages: [] };
  const spent = trace.spentAt(track, at);
  const isStale = (trace.format === 1 || at < wholeOf(at)) && noted && noted.at !== at;
  const heading = isMove ? "Candidates after the move" : "Candidates in rank order";
  const candidates = [...candidateRows(why.candidates, spent), ...undecidedRows(track, noted, at)];
  return element(
    "div.standing",
    factList(
      isMove && element("span", "now in ", chip(visit.state)),
      noted && timeFacts(trace, why, spent),
      visit.at !== at && entryWords(visit, trace),
      (why.subset ?? "default") !== "default" && element("span.subset", `subset ${why.subset}`),
      why.resumed && element("span.resumed", "resumed"),
      why.paused && element("span.paused", "paused"),
    ),
    valueList(track, at),
    playbackList(why, spent),
    countdownList(track, at, why, spent, trace),
    noted && !candidates.length && element("p", "Nothing asks for a move."),
    noted && !candidates.length && awaitedList(visit.state, track.isLayer),
    element(
      "table",
      reasonGroup(
        "candidates",
        isStale ? `${heading}, as noted ${trace.ticks.when(noted.at)}` : heading,
        candidates,
      ),
      reasonGroup(
        "messages",
        "Messages on their way",
        messageRows(why.messages, spent, track, at, actions),
      ),
      reasonGroup("lost", "Lost earlier", lostRows(itemAt(track.losses, at).lost)),
    ),
  );
}

// All the moves of this tick, if there are several, each with its exact time.
function moveList(track, at, actions) {
  const whole = wholeOf(at);
  const moves = track.visits
    .slice(indexAt(track.visits, whole - 0.5) + 1, indexAt(track.visits, whole) + 1)
    .filter((visit) => visit.why);
  if (at > whole || moves.length < 2) return null;
  const steps = moves.map((move) => {
    const link = eventLink(move, [chip(move.state), ` ${exactSeconds(move.time)}`], actions);
    link.classList.toggle("current", move.at === at);
    return link;
  });
  return element("p.moves", faint(`${moves.length} moves in this tick:`), steps);
}

function decisionSection(move) {
  const rows = candidateRows(move.why.candidates, move.stayed);
  return element(
    "div.decision",
    factList(
      `by ${causeOf(move)}`,
      move.time !== move.tick.time && `at ${exactSeconds(move.time)}`,
    ),
    element("table", reasonGroup("candidates", "The decision, in rank order", rows)),
  );
}

function errorList(track, at) {
  const errors = [];
  for (let i = indexAt(track.faults, at); track.faults[i]?.at === at; i--) {
    if (track.faults[i].kind === "error") errors.unshift(track.faults[i]);
  }
  return errors.map(errorBox);
}

// What became of the messages that arrived at this position.
function takenList(track, at) {
  const found = [];
  for (let i = indexAt(track.marks, at); track.marks[i]?.at === at; i--) {
    if (track.marks[i].takers?.length) found.unshift(track.marks[i]);
  }
  return found
    .slice(0, MOST_TAKEN_SHOWN)
    .map((event) =>
      element("p.taken", "message ", element("b", event.name), ` ${takersText(event)}`),
    );
}

// The traceback is folded, since it would push the reasons out of sight.
function errorBox({ text }) {
  const lines = text.split("\n");
  const rows = lines.map((line) => element("div", line.replaceAll("\t", "  ")));
  const start = lines.indexOf("stack traceback:");
  if (start < 0) return element("div.error", rows);
  const summary = element("summary", lines[start]);
  return element("div.error", rows.slice(0, start), element("details", summary, rows.slice(start + 1)));
}

function trackSection(track, at, actions) {
  const visit = itemAt(track.visits, at);
  if (!visit?.state) {
    const [begins, ended] = track.isLayer ? ["starts", "stopped"] : ["arrives", "was removed"];
    const when = actions.trace.ticks.when((visit ?? track.visits[0]).at);
    const heading = element("h2", `${track.label} ${visit ? ended : begins} ${when}`);
    return element("section", heading, errorList(track, at));
  }
  const isMove = visit.at === at && visit.why;
  const heading = isMove
    ? [`${track.label} moves `, visit.from && chip(visit.from), " → ", chip(visit.state)]
    : [`${track.label} is in `, chip(visit.state)];
  return element(
    "section",
    element("h2", heading),
    errorList(track, at),
    takenList(track, at),
    moveList(track, at, actions),
    isMove && decisionSection(visit),
    standingSection(track, visit, at, actions),
  );
}

function renderWhy(track, at, actions) {
  const { trace, visited } = actions;
  const layers = track.layers.filter((layer) => itemAt(layer.visits, at)?.state);
  const { jump, number } = trace.ticks.at(at);
  const verb = jump === "rewind" ? "rewound" : "restored";
  fill(
    byId("why"),
    jump && at === wholeOf(at) && element("p.jump", `The world was ${verb} to tick ${number}.`),
    visited?.at === at && !visited.track && errorBox(visited),
    [track, ...layers].map((each) => trackSection(each, at, actions)),
  );
}
