// The list of likely problems. Events that are alike share a row, which leads to each in turn.

// A death outranks a flinch, and the dead take no hits. Both are what a final state is for.
function isExcusedByDeath({ kind, name, reason, track, at, tick }) {
  if (kind !== "lost" && kind !== "message") return false;
  const index = indexAt(track.visits, at);
  const [visit, next] = [track.visits[index], track.visits[index + 1]];
  const end = [visit, next?.tick === tick && next].find(
    (each) => each?.state && isEnd(each.state, track.isLayer),
  );
  if (!end) return false;
  if (kind === "lost") return reason.verdict === "outranked" || reason.verdict === "protected";
  const { machine } = end.state;
  const takes = ({ on }) => on?.some(({ message }) => message === name);
  return end === visit && [machine, ...machine.states.values()].some(takes);
}

// The gravest come first. `test` picks the events, and `words` says what they have in common.
const PROBLEMS = [
  { title: "Errors", kind: "error", words: ({ name }) => name.replace(/ #\d+/, "") },
  { title: "Backlogs", kind: "backlog", words: () => "messages pile up" },
  {
    title: "Oscillation",
    kind: "oscillated",
    words: ({ between }) => between.toSorted().join(" ⇄ "),
  },
  {
    title: "Lost changes",
    kind: "lost",
    words: ({ name, reason }) => `to ${name}: ${verdictWords(reason.verdict ?? "")}`,
  },
  { title: "Unhandled messages", kind: "message", test: ({ fate }) => fate === "unhandled" },
  {
    title: "Messages that a guard or protection refused",
    kind: "message",
    test: ({ fate }) => fate === "refused",
    isUsual: true, // That is what guards are for, so these are listed but not counted.
  },
  {
    title: "Requests that expired",
    kind: "ended",
    // A job that was reached and then not called again has ended as jobs do.
    test: ({ span }) => !span?.wasReached && !span?.neverHadRoute,
  },
  {
    title: "Requests that never had a route",
    kind: "refused",
    test: ({ span }) => span.neverHadRoute,
  },
];

const MOST_PROBLEM_ROWS = 200; // of each kind; an error's text may never repeat

function findProblems(trace) {
  const all = trace.suspects
    .filter((event) => !isExcusedByDeath(event))
    .sort((a, b) => a.at - b.at);
  return PROBLEMS.map(({ title, kind, test = () => true, words = nameOf, isUsual }) => {
    const events = all.filter((event) => event.kind === kind && test(event));
    const groups = new Map();
    for (const event of events) {
      const key = words(event);
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(event.began ?? event);
    }
    const agentsOf = (alike) => new Set(alike.map(({ track }) => track?.agent)).size;
    const rows = [...groups].map(([key, alike]) => ({
      key,
      events: alike,
      agents: agentsOf(alike),
    }));
    rows.sort((a, b) => b.events.length - a.events.length);
    return { title, count: events.length, rows, isUsual };
  }).filter(({ count }) => count > 0);
}

class ProblemList {
  constructor(actions) {
    this.actions = actions;
    this.showsAll = new Set();
    this.places = new Map(); // the event to which each row led last
  }

  // Looks at every suspect, so it is called only when the trace has grown.
  refresh() {
    this.kinds = findProblems(this.actions.trace);
    const count = this.kinds.reduce((sum, kind) => sum + (kind.isUsual ? 0 : kind.count), 0);
    this.count = count;
    fill(byId("show-problems"), counted(count, "problem"));
    byId("show-problems").classList.toggle("bad", count > 0);
    if (!this.isChosen) this.show(count > 0);
  }

  show(isShown) {
    byId("problems").hidden = !isShown;
    byId("show-problems").setAttribute("aria-pressed", isShown);
  }

  toggle() {
    this.isChosen = true;
    this.show(byId("problems").hidden);
    byId("problems").scrollIntoView({ block: "nearest" });
  }

  render() {
    fill(
      byId("problems"),
      element("h2", "Likely problems"),
      !this.kinds.length && element("p.faint", "None was found."),
      this.kinds.map((kind) => this.section(kind)),
    );
  }

  // A long kind shows only its commonest rows at first, so that every kind is in sight.
  section({ title, count, rows }) {
    const shown = rows.slice(0, this.showsAll.has(title) ? MOST_PROBLEM_ROWS : 4);
    const more = element("button", `${grouped(rows.length - shown.length)} more`);
    more.disabled = this.showsAll.has(title);
    more.onclick = () => {
      this.showsAll.add(title);
      this.render();
    };
    return element(
      "section",
      element("h3", `${title} · ${grouped(count)}`),
      shown.map((row) => this.row(`${title} ${row.key}`, row)),
      rows.length > shown.length && more,
    );
  }

  row(id, { key, events, agents }) {
    const { actions, places } = this;
    const index = places.has(id) ? events.indexOf(places.get(id)) : -1;
    const { track, at } = events[Math.max(0, index)];
    let place = `${track?.label ?? "the world"} ${actions.trace.ticks.when(at)}`;
    if (events.length > 1 && index < 0)
      place = `${counted(events.length, "time")}, ${counted(agents, "agent")}`;
    else if (events.length > 1) place = `${index + 1} of ${grouped(events.length)}: ${place} ▸`;
    const link = element("a", element("span", wrappable(key)), element("small", place));
    link.classList.toggle("now", index >= 0 && events[index] === actions.visited);
    link.href = actions.addressOf(at, track);
    link.onclick = (click) => {
      click.preventDefault();
      places.set(
        id,
        index < 0 ? events[0] : events.at((index + (click.shiftKey ? -1 : 1)) % events.length),
      );
      actions.visit(places.get(id));
    };
    return link;
  }
}
