// The list of likely problems. Events that are alike share a row, which leads to each in turn.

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
  { title: "Unhandled messages", kind: "message", test: ({ handled }) => !handled },
  {
    title: "Requests that expired",
    kind: "ended",
    // A job that was reached and then not called again has ended as jobs do.
    test: ({ how, span }) => how === "expired" && !span?.wasReached,
  },
  {
    title: "Requests that never had a route",
    kind: "refused",
    test: ({ verdict, span }) => verdict === "no_route" && span.neverHadRoute,
  },
];

const MOST_PROBLEM_ROWS = 200; // of each kind; an error's text may never repeat

function findProblems(trace) {
  const kinds = new Map(PROBLEMS.map((each) => [each.kind, each]));
  const isProblem = (event) =>
    kinds.has(event.kind) && (kinds.get(event.kind).test?.(event) ?? true);
  const all = eventsWhere([...trace.tracks.values(), { events: trace.strayErrors }], isProblem);
  return PROBLEMS.map(({ title, kind, words = nameOf }) => {
    const events = all.filter((event) => event.kind === kind);
    const groups = new Map();
    for (const event of events) {
      const key = words(event);
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(event);
    }
    const rows = [...groups].sort((a, b) => b[1].length - a[1].length);
    return { title, count: events.length, rows };
  }).filter(({ count }) => count > 0);
}

class ProblemList {
  constructor(trace, actions) {
    Object.assign(this, { trace, actions, rows: [], showsAll: new Set() });
  }

  // Looks through the whole trace, so it is called only when that has grown.
  refresh() {
    const kinds = findProblems(this.trace);
    const count = kinds.reduce((sum, kind) => sum + kind.count, 0);
    fill(byId("show-problems"), counted(count, "problem"));
    byId("show-problems").classList.toggle("bad", count > 0);
    if (!this.isChosen) this.show(count > 0);
    this.rows = [];
    fill(
      byId("problems"),
      element("h2", "Likely problems"),
      count === 0 && element("p.faint", "None was found."),
      kinds.map((kind) => this.section(kind)),
    );
  }

  show(isShown) {
    byId("problems").hidden = !isShown;
    byId("show-problems").setAttribute("aria-pressed", isShown);
  }

  toggle() {
    this.isChosen = true;
    this.show(byId("problems").hidden);
  }

  // A long kind shows only its commonest rows at first, so that every kind is in sight.
  section({ title, count, rows }) {
    const shown = rows.slice(0, this.showsAll.has(title) ? MOST_PROBLEM_ROWS : 4);
    const more = element("button", `${grouped(rows.length - shown.length)} more`);
    more.disabled = this.showsAll.has(title);
    more.onclick = () => {
      this.showsAll.add(title);
      this.refresh();
      this.actions.render();
    };
    return element(
      "section",
      element("h3", `${title} · ${grouped(count)}`),
      shown.map(([words, events]) => this.row(words, events)),
      rows.length > shown.length && more,
    );
  }

  row(words, events) {
    const place = element("small");
    const link = element("a", element("span", wrappable(words)), place);
    link.href = this.actions.addressOf(events[0].at, events[0].track);
    link.onclick = (click) => {
      click.preventDefault();
      const index = events.indexOf(this.actions.visited);
      const step = click.shiftKey ? -1 : 1;
      this.actions.visit(index < 0 ? events[0] : events.at((index + step) % events.length));
    };
    const agents = new Set(events.map(({ track }) => track?.agent)).size;
    this.rows.push({ link, place, events, agents });
    return link;
  }

  render(visited) {
    for (const { link, place, events, agents } of this.rows) {
      const index = visited ? events.indexOf(visited) : -1;
      const { track, at } = events[Math.max(0, index)];
      const where = `${track?.label ?? "the world"} ${this.trace.ticks.when(at)}`;
      link.classList.toggle("now", index >= 0);
      if (events.length === 1) fill(place, where);
      else if (index < 0)
        fill(place, `${counted(events.length, "time")}, ${counted(agents, "agent")}`);
      else fill(place, `${index + 1} of ${grouped(events.length)}: ${where} ▸`);
    }
  }
}
