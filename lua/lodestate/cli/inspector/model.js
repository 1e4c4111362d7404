// Turns a trace's lines into sorted lists for each agent, which the views search by position.

// The index of the last item at or before a position, or -1.
function indexAt(items, at) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].at <= at) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const itemAt = (items, at) => items[indexAt(items, at)];

// The nearest item strictly after (1) or before (-1) a position that passes the test.
function neighbour(items, at, direction, test = () => true) {
  let index = indexAt(items, at) + (direction > 0 ? 1 : 0);
  while (items[index] && (items[index].at === at || !test(items[index]))) index += direction;
  return items[index];
}

function readMachine(description, colours) {
  const machine = { ...description, name: description.name ?? "agent", states: new Map() };
  for (const state of description.states) {
    if (!colours.has(state.name)) colours.set(state.name, colourOf(colours.size));
    machine.states.set(state.name, { ...state, machine, colour: colours.get(state.name) });
  }
  return machine;
}

class Agent {
  constructor(id) {
    this.id = id;
    this.visits = []; // each entry into a state; one without a state is the removal
    this.whys = [];
    this.losses = []; // each with all that the agent's why listed as lost from then on
    this.events = [];
    this.lanes = []; // of request spans, which never overlap within a lane
    this.open = [];
    this.early = []; // what happened between ticks, until it is known how much there is
    this.beats = 0;
  }

  get state() {
    return this.visits.at(-1).state;
  }

  openRequest(event) {
    const span = { event, end: null };
    let lane = this.lanes.find((spans) => spans.at(-1).end);
    // A lane just freed would hide the short request that has ended there.
    if (lane && lane.at(-1).end.tick === event.tick && event.kind === "request") {
      lane = this.lanes.find((spans) => spans.at(-1).end?.tick < event.tick);
      if (!lane && this.lanes.length >= this.open.length + 2) {
        lane = this.lanes.find((spans) => spans.at(-1).end);
      }
    }
    if (lane) lane.push(span);
    else this.lanes.push([span]);
    this.open.push(span);
  }

  closeRequest(event) {
    const index = this.open.findIndex((span) => span.event.name === event.name);
    if (index >= 0) this.open.splice(index, 1)[0].end = event;
  }

  closeAllRequests(event) {
    for (const span of this.open.splice(0)) span.end = event;
  }

  // Several things can happen between two ticks, as in `settle`. Each gets its own position.
  spread() {
    for (const item of this.early) item.at = item.tick + (item.beat + 1) / (this.beats + 2);
    this.early = [];
    this.beats = 0;
  }
}

class Trace {
  constructor(lines) {
    this.ticks = [];
    this.byNumber = new Map();
    this.defined = { machine: new Map(), reason: new Map(), why: new Map() };
    this.colours = new Map();
    this.between = false;
    this.stirred = new Set();
    this.moves = 0;
    for (const line of lines) this.read(line);
    this.spread();
    if (!this.ticks.length) this.ticks.push({ at: 0, time: 0 });
    this.agents = [...this.byNumber.values()].sort((a, b) => a.id - b.id);
    this.first = this.ticks[0].at;
    this.last = this.ticks.at(-1).at;
    this.end = this.last + 1;
    for (const agent of this.agents) {
      this.last = Math.max(this.last, agent.events.at(-1).at, agent.whys.at(-1)?.at ?? 0);
      for (const span of agent.lanes.flat()) {
        span.at = span.event.at;
        span.until = span.end?.at ?? this.end;
      }
    }
  }

  timeAt(at) {
    return itemAt(this.ticks, at).time;
  }

  spread() {
    for (const agent of this.stirred) agent.spread();
    this.stirred.clear();
  }

  read(line) {
    const { 0: kind, 1: id, 2: value } = line;
    if (kind === "tick") {
      this.spread();
      this.between = false;
      this.ticks.push({ at: id, time: value });
    } else if (kind === "host") {
      this.between = true;
    } else if (kind === "machine") {
      this.defined.machine.set(id, readMachine(value, this.colours));
    } else if (kind === "reason") {
      this.defined.reason.set(id, value);
    } else if (kind === "why") {
      for (const key of ["candidates", "messages"]) {
        value[key] = (value[key] ?? []).map((number) => this.defined.reason.get(number));
      }
      this.defined.why.set(id, value);
    } else if (kind !== "end") {
      if (!this.byNumber.has(id)) this.byNumber.set(id, new Agent(id));
      this.readEvent(this.byNumber.get(id), line);
    }
  }

  // An agent's arrival, with the requests and why that follow it, shares one position.
  place(agent, kind) {
    const tick = this.ticks.at(-1).at;
    const event = { kind, tick, at: tick, beat: 0 };
    const visit = agent.visits.at(-1);
    const arriving = agent.arriving;
    agent.arriving = kind === "agent" || (arriving && (kind === "request" || kind === "lost"));
    if (!this.between || !visit || (arriving && agent.visits.length === 1)) return event;
    if (
      kind === "move" ||
      kind === "agent" ||
      kind === "removed" ||
      (kind === "stay" && !arriving)
    ) {
      agent.beats++;
    }
    event.beat = agent.beats;
    agent.early.push(event);
    this.stirred.add(agent);
    return event;
  }

  readEvent(agent, line) {
    const { 0: kind, 2: a, 3: b, 4: c, 5: d } = line; // far quicker than by an iterator
    const event = this.place(agent, kind);
    if (kind === "agent") {
      agent.machine = this.defined.machine.get(a);
      agent.label = `${agent.machine.name} #${agent.id}`;
      event.state = agent.machine.states.get(b);
      event.cause = c;
      event.lost = [];
    } else if (kind === "move") {
      event.from = agent.state;
      event.state = agent.machine.states.get(a);
      event.why = this.defined.why.get(b);
      event.cause = c;
      event.name = d;
      this.moves++;
    } else if (kind === "stay") {
      event.why = this.defined.why.get(a);
    } else if (kind === "lost") {
      const loss = { ...this.defined.reason.get(a), tick: b };
      event.lost = [...agent.losses.at(-1).lost.filter(({ cause }) => cause !== loss.cause), loss];
    } else {
      event.name = a;
      event.detail = b;
    }
    if (event.lost) agent.losses.push(event);
    if (kind === "agent" || kind === "removed") agent.closeAllRequests(event);
    if (kind === "request") agent.openRequest(event);
    if (kind === "ended") agent.closeRequest(event);
    if (event.state || kind === "removed") agent.visits.push(event);
    if (event.why) agent.whys.push(event);
    if (kind !== "stay" && kind !== "lost") agent.events.push(event);
  }
}

// A job's exit that is no tag names a state.
const serves = (state, request) => state?.tags?.includes(request) || state?.name === request;
