// The why of the chosen tick, and the events around it.

const ARRIVALS = new Map([
  ["found", "recording begins in"],
  ["spawn", "spawned in"],
  ["restore", "restored to"],
  ["reload", "reloaded in"],
]);

function reasonName(reason) {
  const { cause, name, rule, state, to } = reason;
  const kind = cause === "rule" ? `${state ?? "any-state"} rule ${rule}` : cause;
  return [
    element("span.faint", `${kind} `),
    name !== undefined && element("b", name),
    to !== undefined && [" → ", element(name === undefined ? "b" : "span", to)],
  ].flat();
}

function reasonTable(heading, reasons, { isCandidate, isLost } = {}) {
  const rows = reasons.map((reason) => {
    const verdict = element(
      "span.verdict",
      (reason.verdict ?? "").replace("_", " ").replace("unasked", "not asked"),
    );
    verdict.dataset.verdict = reason.verdict;
    // The engine's words begin with the verdict, which the badge has said.
    const text = reason.text ?? "";
    const said = text.startsWith(verdict.textContent) ? verdict.textContent.length : 0;
    const words = text.slice(said).replace(/^:? /, "");
    const fate = reason.cause === "request" ? "expired" : "dropped";
    const aside = isCandidate ? reason.cause !== "transit" && (reason.priority ?? 0) : "";
    return element(
      "tr",
      element("td.name", reasonName(reason)),
      element("td.priority", aside),
      element("td", reason.verdict && !(isLost && reason.verdict === "moves") && verdict),
      element(
        "td.words",
        words,
        isLost && element("span.faint", ` (${fate} at tick ${reason.tick ?? 0})`),
      ),
    );
  });
  const title = element("th", heading);
  title.colSpan = 4;
  return rows.length ? [element("tr", title), ...rows] : [];
}

// A move stands for its tick, even if the agent's why changed again within it.
function decisionAt(agent, at) {
  const visit = itemAt(agent.visits, at);
  return visit.at === at && visit.why ? visit : itemAt(agent.whys, at);
}

function standing(trace, visit, decision, at) {
  const why = decision?.why ?? {};
  const elapsed = seconds(trace.timeAt(at) - trace.timeAt(visit.at));
  const facts = [
    visit.at !== at && `entered ${when(visit.at)}, ${elapsed} ago, by ${causeOf(visit)}`,
    decision?.kind === "stay" && (why.length ? `takes ${seconds(why.length)}` : why.waiting),
    why.subset !== undefined && why.subset !== "default" && `subset ${why.subset}`,
    why.paused && "paused",
  ];
  return facts.filter(Boolean).join(" · ");
}

function renderWhy(trace, agent, at) {
  const visit = itemAt(agent.visits, at);
  if (!visit?.state) {
    const words = visit ? "was removed" : "arrives";
    return fill(
      byId("why"),
      element("h2", `${agent.label} ${words} ${when((visit ?? agent.visits[0]).at)}`),
    );
  }
  const decision = decisionAt(agent, at);
  const moving = decision === visit && visit.at === at;
  const heading = moving
    ? [`${agent.label} moves `, visit.from && chip(visit.from), " → ", chip(visit.state)]
    : [`${agent.label} is in `, chip(visit.state)];
  const { candidates = [], messages = [] } = decision?.why ?? {};
  const { lost } = itemAt(agent.losses, at);
  const since = decision && decision.at !== at ? `, as noted ${when(decision.at)}` : "";
  const facts = [moving && `by ${causeOf(visit)}`, standing(trace, visit, decision, at)];
  fill(
    byId("why"),
    element("h2", heading),
    element("p.faint", facts.filter(Boolean).join(" · ")),
    !candidates.length && element("p", "Nothing asks for a move."),
    element(
      "table",
      reasonTable(`Candidates in rank order${since}`, candidates, { isCandidate: true }),
      reasonTable("Messages on their way", messages),
      reasonTable("Lost earlier", lost, { isLost: true }),
    ),
  );
}

function eventWords(event) {
  const { kind, name, detail, state } = event;
  const faint = (text) => element("span.faint", text);
  const named = element("b", name);
  switch (kind) {
    case "move":
      return ["→ ", chip(state), faint(` by ${causeOf(event)}`)];
    case "agent":
      return [`${ARRIVALS.get(event.cause) ?? event.cause} `, chip(state)];
    case "request":
      return ["request ", named, faint(` priority ${detail}`)];
    case "ended":
      return ["request ", named, ` ${detail}`];
    case "message":
      return ["message ", named, !detail && element("span.bad", " unhandled")];
    case "oscillated":
      return [element("span.bad", `oscillates between ${name} and ${detail}`)];
    default:
      return [kind];
  }
}

function renderEvents(agent, at, actions) {
  const room = Math.max(3, Math.floor((byId("events").clientHeight - 12) / 22));
  const index = indexAt(agent.events, at);
  const first = clamp(
    index + 1 - Math.ceil(room * 0.6),
    0,
    Math.max(0, agent.events.length - room),
  );
  const rows = agent.events.slice(first, first + room).map((event) => {
    const tense = event.at === at ? "now" : event.at > at ? "later" : "earlier";
    const tick = element(
      "span.when",
      Number.isInteger(event.at) ? event.at : `after ${event.tick}`,
    );
    const row = element(`div.${tense}`, tick, eventWords(event));
    row.onclick = () => actions.go(event.at);
    return row;
  });
  fill(byId("events"), rows);
}
