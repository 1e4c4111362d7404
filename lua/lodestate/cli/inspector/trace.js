// Turns a trace's lines into tracks. A running game's lines can be added as they come.

// The kinds of event that the timeline flags above the states.
const MARKED = new Set(["message", "taken", "sends", "cue", "agent"]);
const FAULTS = new Set(["oscillated", "backlog", "error", "lost"]);

// The kinds of event that may be a likely problem, and how to tell.
const SUSPECTS = {
  ended: ({ how }) => how === "expired",
  refused: ({ verdict }) => verdict === "no_route",
};

// A number that has changed in so many ticks in a row gets one event for the rest of them.
const DRIFT_TICKS = 4;

// The engine notices an oscillation at its seventh move.
const MOVES_TO_OSCILLATE = 7;

function readMachine(number, line, colours) {
  const machine = { ...line, number, line, name: line.name ?? "agent", states: new Map() };
  for (const state of line.states) {
    if (!colours.has(state.name)) colours.set(state.name, colourOf(colours.size));
    machine.states.set(state.name, { ...state, machine, colour: colours.get(state.name) });
  }
  return machine;
}

// A message that nothing took was refused, if an active state has a table for it in `on`.
function wasRefused({ track, name }) {
  return [track, ...track.layers]
    .flatMap(({ state }) => (state ? holdersOf(state) : []))
    .some(({ on }) => on?.some(({ message, table }) => table && message === name));
}

// What each kind of line about an agent or a layer means. Each gets the trace, the line's event
// and the line.
const EVENT_READERS = {
  agent(trace, event, { 2: machine, 3: state, 4: cause }) {
    const { track } = event;
    track.machine = trace.defined.machine.get(machine);
    track.name = track.isLayer ? track.id.replace(/^\d+\./, "") : undefined;
    track.label = track.isLayer
      ? `${track.agent.label} › ${track.name}`
      : `${track.machine.name} #${track.id}`;
    Object.assign(event, { state: track.machine.states.get(state), cause, lost: [] });
    event.phase = trace.phase;
    trace.endStay(event);
    track.losses.push(event);
    track.clocks.push(trace.item(track, { spent: 0, rate: 1, withVisit: event }));
    for (const { name, value, trigger } of track.isLayer ? [] : (track.machine.params ?? [])) {
      trace.setValue(track, trigger ? "trigger" : "param", name, { value, isArrival: true });
    }
  },

  removed(trace, event) {
    trace.endStay(event);
  },

  move(trace, event, { 2: to, 3: why, 4: cause, 5: name }) {
    const { track } = event;
    const clock = track.clocks.at(-1);
    event.from = track.state;
    event.state = track.machine.states.get(to);
    event.stayed = Track.spent(clock, event.time);
    event.cause = cause;
    event.name = name;
    if (cause === "message") event.taker = track.takers.get(name);
    trace.setWhy(event, why);
    track.visits.push(event);
    // The move serves as the new state's clock, which saves an item.
    event.spent = 0;
    event.rate = clock.rate;
    track.clocks.push(event);
    trace.addEvent(event);
    trace.moves++;
  },

  stay(trace, event, { 2: why }) {
    trace.setWhy(event, why);
    trace.arriving = null;
  },

  clock(_trace, event, { 2: spent, 3: rate }) {
    event.track.clocks.push(Object.assign(event, { spent: flicksOf(spent), rate }));
  },

  lost(trace, event, { 2: number, 3: tick }) {
    const { losses } = event.track;
    const reason = { ...trace.defined.reason.get(number), tick };
    event.lost = [...losses.at(-1).lost.filter(({ cause }) => cause !== reason.cause), reason];
    losses.push(event);
    // A message for which there was no room among the kept ones never reached the outer tables.
    const last = event.track.events.at(-1);
    if (reason.verdict === "unhandled" && last?.fate === "refused" && last.name === reason.name) {
      last.fate = "unhandled";
    }
    // An expired request and an unhandled message have events of their own.
    if (reason.cause === "change" && trace.arriving !== event.track) {
      trace.addEvent(Object.assign(event, { reason, name: reason.to }));
    }
  },

  request(trace, event, { 2: name, 3: priority }) {
    event.name = name;
    event.priority = priority;
    if (event.track.open.some((span) => span.event.name === name)) return;
    event.track.openRequest(event);
    trace.addEvent(event);
  },

  ended(trace, event, { 2: name, 3: how }) {
    event.name = name;
    event.how = how;
    event.track.closeRequest(event);
    trace.addEvent(event);
  },

  sent(trace, event, { 2: name, 3: number, 4: delay, 5: from }) {
    const { track } = event;
    if (track.letters.has(number)) return;
    const letter = { sent: event, delay: flicksOf(delay), from, end: null };
    const sender = trace.tracks.get(from);
    Object.assign(event, { name, letter });
    track.letters.set(number, letter);
    track.inbox.push(event);
    letter.wasFound = trace.arriving === track;
    const earlier = letter.wasFound ? track.earlierLetter(name, number) : undefined;
    letter.origin = earlier?.origin ?? letter;
    track.numbered.set(number, letter);
    if (earlier?.end === track.visits.at(-1)) earlier.next = letter;
    if (earlier) return;
    if (sender && sender !== track) {
      letter.sends = trace.item(sender, { kind: "sends", name, letter });
      trace.addEvent(letter.sends);
    }
    trace.addEvent(event);
  },

  message(trace, event, { 2: name, 3: handled, 4: number }) {
    Object.assign(event, { name, handled, takers: event.track.untold.splice(0) });
    event.fate = handled ? "delivered" : wasRefused(event) ? "refused" : "unhandled";
    trace.endLetter(event, number);
  },

  // A new message has a line of its own after these, but one that was kept has not.
  taken(trace, event, { 2: name, 3: wasKept, 4: how, 5: holder, 6: number }) {
    const { track } = event;
    const { machine } = track;
    const { on = [] } = machine.states.get(holder) ?? machine;
    const items = on.filter(({ message }) => message === name);
    const taker = { track, how, holder: holder ?? undefined, number, items };
    if (how === "item") track.takers.set(name, taker);
    if (wasKept) trace.addEvent(Object.assign(event, { name, takers: [taker] }));
    else track.agent.untold.push(taker);
  },

  dropped(trace, event, { 2: name, 3: number }) {
    event.name = name;
    trace.endLetter(event, number);
  },

  cue(trace, event, { 2: name, 3: number, 4: after }) {
    trace.addEvent(Object.assign(event, { name, number, after }));
  },

  window(trace, event, { 2: name, 3: value }) {
    trace.setValue(event.track, "window", name, Object.assign(event, { name, value }));
    trace.addEvent(event);
  },

  param(trace, event, { 2: name, 3: value }) {
    const series = event.track.seriesOf("param", name);
    const last = series.items.at(-1);
    event.name = name;
    event.value = value;
    event.isArrival = trace.arriving === event.track;
    series.add(event);
    const ticks = last && !last.isArrival ? event.tick.at - last.tick.at : Infinity;
    const isInRow = typeof value === "number" && ticks <= 1 && !event.isArrival;
    series.streak = isInRow ? series.streak + ticks : 0;
    if (series.streak < DRIFT_TICKS) series.drift = null;
    if (series.drift) series.drift.until = event;
    else if (!event.isArrival) trace.addEvent(event);
    if (series.streak >= DRIFT_TICKS) series.drift ??= event;
  },

  trigger(trace, event, { 2: name, 3: how }) {
    const { cooldown } = event.track.machine.params?.find((each) => each.name === name) ?? {};
    Object.assign(event, { name, how, value: how === "set" });
    event.noun = event.track.seriesOf("trigger", name).noun = cooldown ? "cooldown" : "trigger";
    trace.setValue(event.track, "trigger", name, event);
    trace.addEvent(event);
  },

  speed(trace, event, { 2: value }) {
    trace.setValue(event.track, "speed", "speed", Object.assign(event, { value }));
    trace.addEvent(event);
  },

  paused(trace, event, { 2: value, 3: length }) {
    trace.setValue(event.track, "paused", "paused", Object.assign(event, { value, length }));
    trace.addEvent(event);
  },

  oscillated(trace, event, { 2: from, 3: to }) {
    const { visits } = event.track;
    const began = visits[Math.max(0, visits.length - MOVES_TO_OSCILLATE)];
    trace.addEvent(Object.assign(event, { between: [from, to], began }));
  },

  backlog(trace, event, { 2: count }) {
    trace.addEvent(Object.assign(event, { count }));
  },

  error(trace, event, { 2: text }) {
    trace.addEvent(Object.assign(event, { text, name: text.split("\n", 1)[0] }));
  },
};

// Something that happened. A trace has millions, so they begin alike, which browsers store best.
class Item {
  constructor(kind) {
    this.kind = kind;
    this.track = this.tick = this.at = this.time = this.step = undefined;
    this.name = this.why = this.withVisit = undefined;
  }
}

// The value that a series has while nothing has set it.
const RESTING = { window: false, paused: false, speed: 1 };

class Trace {
  constructor(format) {
    this.format = format;
    this.ticks = new Ticks();
    this.tracks = new Map();
    this.agents = [];
    this.defined = { machine: new Map(), reason: new Map(), why: new Map() };
    this.colours = new Map();
    this.lines = [];
    this.suspects = []; // the events that may be problems, with the errors of no recorded agent
    this.steps = []; // of each agent that has something in the phase that is being read
    this.phase = 0; // counts the ticks, and the gaps between them
    this.moves = 0;
    this.version = 0; // for the views' caches
  }

  // A number stands for the earlier line with that index.
  add(lines) {
    for (const given of lines) {
      const line = typeof given === "number" ? this.lines[given] : given;
      this.lines.push(line);
      this.read(line);
    }
    this.version++;
    this.agents.sort((a, b) => a.id - b.id);
    this.first = this.ticks.list[0]?.at ?? 0;
    this.last = this.tick?.at ?? 0;
    this.end = this.last + 1;
    for (const steps of this.steps) {
      steps.spread();
      this.last = Math.max(this.last, steps.items[steps.size - 1].at);
    }
  }

  // The world's time at a position. A tick's earlier moves have moments of their own.
  timeAt(at, track) {
    const family = at < wholeOf(at) ? [track.agent, ...track.agent.layers] : [];
    const move = family.map(({ visits }) => itemAt(visits, at)).find((each) => each?.at === at);
    return (move ?? this.ticks.at(at)).time;
  }

  spentAt(track, at) {
    return Track.spent(itemAt(track.clocks, at), this.timeAt(at, track));
  }

  beginPhase(isBetween) {
    for (const steps of this.steps) steps.spread();
    this.steps = [];
    this.phase++;
    this.isBetween = isBetween;
    this.time = this.tick.time;
    this.arriving = null;
  }

  read(line) {
    const { 0: kind, 1: id, 2: value } = line; // far quicker than by an iterator
    if (kind === "tick" || kind === "jump") {
      this.tick = this.ticks.add(id, flicksOf(value), line[3]);
      this.beginPhase(false);
    } else if (kind === "host") {
      this.beginPhase(true);
    } else if (kind === "at") {
      this.time = flicksOf(id);
    } else if (kind === "machine") {
      this.defined.machine.set(id, readMachine(id, value, this.colours));
    } else if (kind === "reason") {
      this.defined.reason.set(id, value);
    } else if (kind === "why") {
      for (const key of ["candidates", "messages"]) {
        value[key] = (value[key] ?? []).map((number) => this.defined.reason.get(number));
      }
      this.defined.why.set(id, value);
    } else if (kind === "error" && id === null) {
      this.suspects.push({ kind, at: this.tick.at, text: value, name: value.split("\n", 1)[0] });
    } else if (kind !== "end") {
      const track = this.tracks.get(id) ?? this.addTrack(id);
      if (kind === "agent") this.arriving = track;
      const event = new Item(kind);
      if (kind === "agent" && track.isLayer) event.withVisit = this.arrivalWith(track, line[4]);
      EVENT_READERS[kind](this, this.item(track, event), line);
    }
  }

  // A layer that was spawned or restored with its agent arrives in the same step.
  arrivalWith(layer, cause) {
    const visit = layer.agent.visits.at(-1);
    const isJustSpawned = visit.cause === "spawn" && visit.phase === this.phase;
    return cause !== "start" || isJustSpawned ? visit : undefined;
  }

  addTrack(id) {
    const agent = typeof id === "string" ? this.tracks.get(parseInt(id, 10)) : null;
    const track = new Track(id, agent);
    (agent?.layers ?? this.agents).push(track);
    this.tracks.set(id, track);
    return track;
  }

  // Gives something of a track's its position and its time.
  item(track, item) {
    item.track = track;
    item.tick = this.tick;
    item.at = this.tick.at;
    item.time = this.time;
    // An agent that is spawned before the first tick shows from the start, which would else be empty.
    const isFirst = track.visits.length <= (item.kind === "agent" ? 0 : 1);
    const isAtStart = this.ticks.list.length === 1 && track.agent.visits.length <= 1;
    if (this.arriving === track && isFirst && isAtStart) return item;
    const { steps } = track.agent;
    if (steps.phase !== this.phase) {
      steps.begin(this.phase, this.tick.at, this.isBetween);
      this.steps.push(steps);
    }
    const { kind } = item;
    const isVisit = kind === "move" || kind === "agent" || kind === "removed";
    steps.add(item, isVisit && !item.withVisit, track.isLayer && kind !== "move");
    if (item.withVisit) item.step = item.withVisit.step ?? item.step;
    return item;
  }

  addEvent(event) {
    const { events, marks, faults } = event.track;
    if (events.length > 0 && MARKED.has(event.kind)) marks.push(event);
    const isFault = FAULTS.has(event.kind) || event.handled === false;
    if (isFault) faults.push(event);
    if (isFault || SUSPECTS[event.kind]?.(event)) this.suspects.push(event);
    events.push(event);
  }

  setValue(track, kind, name, item) {
    const series = track.seriesOf(kind, name);
    if (!series.items.length && kind in RESTING) {
      series.add({ at: track.visits[0].at, value: RESTING[kind] });
    }
    series.add(item.track ? item : this.item(track, item));
  }

  // An arrival replaces all that was known of an agent, and a removal ends it.
  endStay(event) {
    const { track } = event;
    track.closeAllRequests(event);
    for (const letter of track.letters.values()) letter.end = event;
    track.interrupted = [...track.letters.values()];
    track.letters.clear();
    for (const layer of track.layers.filter(({ state }) => state)) {
      const ending = this.item(layer, { kind: "removed", withVisit: event });
      layer.closeAllRequests(ending);
      layer.visits.push(ending);
    }
    track.visits.push(event);
    for (const { kind, name } of track.series.values()) {
      if (kind in RESTING) this.setValue(track, kind, name, { value: RESTING[kind] });
    }
    this.addEvent(event);
  }

  endLetter(event, number) {
    const { letters } = event.track;
    event.letter = letters.get(number);
    if (event.letter) event.letter.end = event;
    letters.delete(number);
    this.addEvent(event);
  }

  // Notes how each active request fares, and makes an event of its first refusal.
  setWhy(event, number) {
    const { track } = event;
    const why = this.defined.why.get(number);
    const subset = track.whys.at(-1)?.why.subset;
    event.why = why;
    track.whys.push(event);
    if (subset !== undefined && subset !== why.subset && this.arriving !== track) {
      const change = this.item(track, new Item("subset"));
      change.name = why.subset;
      if (event.kind === "move") change.step = event.step;
      this.addEvent(change);
    }
    if (!track.open.length) return;
    why.requests ??= new Map(
      why.candidates.filter(({ cause }) => cause === "request").map((each) => [each.name, each]),
    );
    for (const span of track.open) {
      const reason = why.requests.get(span.event.name);
      if (!reason || reason.verdict === span.verdicts.at(-1)?.verdict) continue;
      const { name, verdict } = reason;
      const change = this.item(track, new Item("refused"));
      change.name = name;
      change.verdict = verdict;
      change.span = span;
      if (REFUSALS.has(verdict)) {
        change.text = wordsAt(reason, Track.spent(track.clocks.at(-1), event.time));
      }
      if (event.kind === "move") change.step = event.step;
      if (change.text !== undefined && !span.verdicts.some((each) => each.verdict === verdict)) {
        this.addEvent(change);
      }
      // Most spans get one, and a list that has grown by a push keeps room for many.
      if (span.verdicts.length) span.verdicts.push(change);
      else span.verdicts = [change];
    }
  }
}
