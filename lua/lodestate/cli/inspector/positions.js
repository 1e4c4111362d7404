// A position is a place on the timeline. Whole positions are the ends of ticks. The half after one
// holds what the host did next, and the half before one holds a tick's earlier moves.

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

// The whole position of the tick that a position belongs to.
const wholeOf = (at) => Math.ceil(at - 0.5);

// What a move itself changes is told just after it, such as the trigger that it has used.
const FOLLOW_A_MOVE = new Set(["trigger", "window", "param"]);

// Gives positions to what an agent and its layers did in one tick, or between two ticks. Each
// move takes a step of its own, so that it can be chosen.
class Steps {
  constructor() {
    this.items = [];
    this.phase = -1;
  }

  // An agent uses the same one for each tick, since a long trace would make millions.
  begin(phase, whole, isBetween) {
    this.phase = phase;
    this.whole = whole;
    this.isBetween = isBetween;
    this.size = this.count = 0; // of the items that are this phase's, and of the steps
    this.move = null; // the last, until something else has happened
    this.isCrowded = this.isInMove = false;
  }

  // A layer starts or stops as part of a move, which is told after it. So it takes that move's step.
  add(item, isVisit, isPartOfMove) {
    if (isVisit) {
      this.isCrowded ||= item.track.movedIn === this.phase;
      item.track.movedIn = this.phase;
      this.isInMove = isPartOfMove;
    }
    const takesStep = isVisit && !isPartOfMove;
    // The host's calls come before the move that they cause, and a tick's events share its step.
    if (takesStep && this.isBetween) this.count++;
    item.step = this.count + (this.isInMove && this.isBetween ? 1 : 0);
    if (takesStep && !this.isBetween) this.count++;
    if (item.time === this.move?.time && FOLLOW_A_MOVE.has(item.kind)) item.step = this.move.step;
    else this.move = item.kind === "move" ? item : null;
    this.items[this.size++] = item;
  }

  // A running game may add more to the same tick, so this can be called again.
  spread() {
    const { whole, count } = this;
    for (let index = 0; index < this.size; index++) {
      const item = this.items[index];
      if (this.isBetween) item.at = whole + (item.step + 1) / (count + 2) / 2;
      else if (this.isCrowded) item.at = whole - Math.max(0, count - 1 - item.step) / count / 2;
    }
  }
}

// The ticks in the order in which they were played. A rewind repeats numbers, never positions.
class Ticks {
  constructor() {
    this.list = [];
    this.plays = new Map(); // the entries of each number
    this.jumps = [];
  }

  add(number, time, jump) {
    const last = this.list.at(-1);
    const at = last ? last.at + (jump ? 1 : number - last.number) : number;
    if (!this.plays.has(number)) this.plays.set(number, []);
    const plays = this.plays.get(number);
    const entry = { at, number, time, jump, play: plays.length + 1 };
    plays.push(entry);
    this.list.push(entry);
    if (jump) this.jumps.push(entry);
    return entry;
  }

  at(at) {
    return itemAt(this.list, wholeOf(at)) ?? this.list[0];
  }

  // "12", "after 12" or "in 12".
  brief(at) {
    const side = at === wholeOf(at) ? "" : at > wholeOf(at) ? "after " : "in ";
    return `${side}${this.at(at).number}`;
  }

  // "at tick 12", "after tick 12" or "in tick 12".
  when(at) {
    const side = at === wholeOf(at) ? "at" : at > wholeOf(at) ? "after" : "in";
    return `${side} tick ${this.at(at).number}`;
  }

  // The entry whose `number` or `time` is nearest to a value; of equals, the nearest to a position.
  nearest(key, value, at) {
    const isNearer = (one, other) =>
      (Math.abs(one[key] - value) - Math.abs(other[key] - value) ||
        Math.abs(one.at - at) - Math.abs(other.at - at)) < 0;
    return this.list.reduce((best, entry) => (isNearer(entry, best) ? entry : best));
  }
}
