// All that one agent, or one of its layers, did: lists in order of position, for the views to search.

// The verdicts of a request that is not on its way.
const REFUSALS = new Set(["no_route", "held", "protected", "inadmissible"]);

// These say nothing of a route, since the arbiter did not look for one.
const UNJUDGED = new Set(["blocked", "unasked"]);

// A job's exit that is no tag names a state.
const serves = (state, request) => state?.tags?.includes(request) || state?.name === request;

// The time from a request's arrival to its end.
class RequestSpan {
  constructor(event) {
    this.event = event;
    this.end = null;
    this.verdicts = []; // each change of verdict
  }

  get at() {
    return this.event.at;
  }

  get wasReached() {
    return this.verdicts.some(({ verdict }) => verdict === "reached");
  }

  get neverHadRoute() {
    const judged = this.verdicts.filter(({ verdict }) => !UNJUDGED.has(verdict));
    const isLost = judged.length > 0 && judged.every(({ verdict }) => verdict === "no_route");
    return isLost && this.end?.how !== "done";
  }
}

// The values of a parameter, a trigger, a window or the speed over time.
class Series {
  constructor(kind, name) {
    Object.assign(this, { kind, name, items: [], low: Infinity, high: -Infinity });
    this.varies = false;
    this.streak = 0; // the ticks in a row in which it has changed
    this.drift = null; // the event that stands for the rest of a long streak
  }

  add(item) {
    const { value } = item;
    const last = this.items.at(-1);
    this.varies ||= last !== undefined && last.value !== value && !item.isArrival;
    if (typeof value === "number") {
      this.low = Math.min(this.low, value);
      this.high = Math.max(this.high, value);
    }
    this.items.push(item);
  }
}

class Track {
  constructor(id, agent) {
    this.id = id;
    this.agent = agent ?? this; // a layer's agent
    this.layers = [];
    this.steps = new Steps();
    this.movedIn = -1; // the phase of its last visit
    this.visits = []; // each entry into a state; one without a state is the removal
    this.whys = [];
    this.clocks = []; // the time in the state at some moment, and the rate at which it runs on
    this.losses = []; // each with all that the agent's why listed as lost from then on
    this.events = [];
    this.marks = []; // the events that the timeline flags
    this.faults = []; // those that it flags in red, over the others
    this.inbox = []; // each message that was sent to it
    this.letters = new Map(); // those that are on their way, by number
    this.numbered = new Map(); // the last that had each number
    this.interrupted = []; // those that were on their way at the last rewind, reload or restore
    this.takers = new Map(); // the item that took each message last
    this.untold = []; // what has taken the message that is being delivered
    this.lanes = []; // of request spans, which never overlap within a lane
    this.open = [];
    this.series = new Map();
  }

  get isLayer() {
    return this.agent !== this;
  }

  get state() {
    return this.visits.at(-1)?.state;
  }

  // The time in the state at a moment of the world's time.
  static spent(clock, time) {
    return clock.spent + Math.round((time - clock.time) * clock.rate);
  }

  seriesOf(kind, name) {
    const key = `${kind} ${name}`;
    if (!this.series.has(key)) this.series.set(key, new Series(kind, name));
    return this.series.get(key);
  }

  // The message that one is, which the agent has when it arrives. A rewind keeps numbers, and a
  // reload keeps the order. A save may come from another game, so nothing is known of its messages.
  earlierLetter(name, number) {
    const { cause } = this.visits.at(-1);
    const isSame = (letter) => letter?.sent.name === name;
    const numbered = this.numbered.get(number);
    if (cause === "rewind") return isSame(numbered) ? numbered : undefined;
    const left =
      cause === "reload" ? this.interrupted.filter((each) => isSame(each) && !each.next) : [];
    return left.sort((a, b) => a.sent.time + a.delay - b.sent.time - b.delay)[0];
  }

  openRequest(event) {
    const span = new RequestSpan(event);
    let lane = this.lanes.find((spans) => spans.at(-1).end);
    // A lane just freed would hide the short request that has ended there.
    if (lane?.at(-1).end.tick === event.tick) {
      lane = this.lanes.find((spans) => spans.at(-1).end && spans.at(-1).end.tick !== event.tick);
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
    if (index < 0) return;
    [event.span] = this.open.splice(index, 1);
    event.span.end = event;
  }

  closeAllRequests(event) {
    for (const span of this.open.splice(0)) span.end = event;
  }
}
