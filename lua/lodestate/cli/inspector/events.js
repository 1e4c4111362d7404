// Events in words, and the panel that lists the chosen agent's.

const EVENT_HEIGHT = 22;

const ARRIVALS = new Map([
  ["found", "recording begins in"],
  ["spawn", "spawned in"],
  ["start", "layer starts in"],
  ["restore", "restored to"],
  ["reload", "reloaded in"],
  ["rewind", "rewound to"],
]);

// A link to the other end of something, such as a message.
function eventLink(event, words, actions) {
  const link = element("a", words);
  link.href = actions.addressOf(event.at, event.track);
  link.onclick = (click) => {
    click.preventDefault();
    click.stopPropagation();
    actions.visit(event);
  };
  return link;
}

function senderOf({ from, sends, sent, wasFound }) {
  if (wasFound) return "an unknown sender";
  if (from === null) return "the host";
  return from === sent.track.id ? "itself" : (sends?.track.label ?? `#${from}`);
}

// Who sent a message and when, as a link.
function originOf({ origin: letter }, actions) {
  const when = actions.trace.ticks.when(letter.sent.at);
  const words = `${senderOf(letter)}, ${letter.wasFound ? "found" : "sent"} ${when}`;
  return [faint(" from "), eventLink(letter.sends ?? letter.sent, words, actions)];
}

// What became of a message, as a link.
function fateOf(letter, actions) {
  let last = letter;
  while (last.next) last = last.next;
  const { end } = last;
  if (!end) return faint("not delivered yet");
  const fates = {
    message: end.fate,
    agent: `undone by the ${end.cause}`,
  };
  return eventLink(
    end,
    `${fates[end.kind] ?? "dropped"} ${actions.trace.ticks.when(end.at)}`,
    actions,
  );
}

const delayOf = ({ delay }) => faint(delay > 0 ? `, delay ${exactSeconds(delay)}, ` : ", ");

// What took a message in one machine.
function takerText({ track, how, holder, number, items }) {
  const where = `${holder ?? "the machine"}${track.isLayer ? ` in layer ${track.name}` : ""}`;
  if (how !== "item") return how === "kept" ? `kept by ${where}` : `taken by the run of ${where}`;
  const item = items[number - 1] ?? {};
  const guard = guardText(item).replace(/^(?!unless |$)/, "if ");
  const deed = item.function ? "a function" : item.to === undefined ? "stay" : `to ${item.to}`;
  const which = items.length > 1 ? `item ${number} of ${where}` : where;
  return `taken by ${which} (${[guard, deed].filter(Boolean).join(": ")})`;
}

const takersText = ({ takers }) => takers.map(takerText).join(", and ");

// Each gets the event, its name as an element, and the page's actions.
const EVENT_WORDS = {
  move: (event) => ["→ ", chip(event.state), faint(` by ${causeOf(event)}`)],
  agent: ({ cause, state }) => [`${ARRIVALS.get(cause) ?? cause} `, chip(state)],
  removed: ({ track }) => (track.isLayer ? "layer stops" : "removed"),
  request: ({ priority }, name) => ["request ", name, faint(` priority ${priority}`)],
  refused: ({ text }, name) => ["request ", name, bad(" refused"), faint(`, ${text}`)],
  ended: ({ how }, name) => ["request ", name, ` ${how}`],
  lost: ({ reason }, name) => ["change to ", name, bad(" lost"), faint(`, ${reason.text}`)],
  sends: ({ letter }, name, actions) => [
    ["sends ", name, ` to ${letter.sent.track.label}`],
    [delayOf(letter), fateOf(letter, actions)],
  ],
  sent: ({ letter }, name, actions) => [
    ["message ", name, " on its way", faint(" from ")],
    letter.sends ? eventLink(letter.sends, senderOf(letter), actions) : senderOf(letter),
    [delayOf(letter), fateOf(letter, actions)],
  ],
  message: (event, name, actions) => [
    ["message ", name, !event.handled && bad(` ${event.fate}`)],
    event.letter && originOf(event.letter, actions),
    event.takers.length > 0 && faint(`, ${takersText(event)}`),
  ],
  taken: (event, name) => ["kept message ", name, ` ${takersText(event)}`],
  dropped: (_, name) => ["message ", name, " dropped", faint(", since its sender moved")],
  cue: ({ number, after }, name) => [`cue ${number} of `, name, faint(` at ${after} s`)],
  window: ({ value }, name) => ["window ", name, value ? " opens" : " closes"],
  param: ({ value, until }, name, actions) => [
    [name, ` = ${value}`],
    until && faint(", and changes in every tick, to "),
    until && eventLink(until, `${until.value} ${actions.trace.ticks.when(until.at)}`, actions),
  ],
  subset: (_, name) => ["subset ", name],
  trigger: ({ noun, how }, name) => [`${noun} `, name, ` ${how}`],
  speed: ({ value }) => `speed ${value}`,
  paused: ({ value, length }) => (value ? `paused${length ? ` for ${length} s` : ""}` : "resumed"),
  oscillated: ({ between, began }, _, actions) => [
    [bad(`oscillates between ${between.join(" and ")}`), faint(", ")],
    eventLink(began, `began ${actions.trace.ticks.when(began.at)}`, actions),
  ],
  backlog: ({ count }) => bad(`a backlog of ${counted(count, "message")} keeps growing`),
  error: ({ name }) => bad(`error: ${name}`),
};

function eventWords(event, actions) {
  return EVENT_WORDS[event.kind](event, element("b", event.name), actions);
}

// Only the rows in view exist, however many events there are.
class EventList {
  constructor(actions) {
    this.actions = actions;
    byId("events").onscroll = () => this.draw();
  }

  render(track, at) {
    const panel = byId("events");
    byId("event-rows").style.height = `${track.events.length * EVENT_HEIGHT}px`;
    const top = indexAt(track.events, at) * EVENT_HEIGHT;
    const hasMoved = track !== this.track || top !== this.top;
    const isInSight =
      top >= panel.scrollTop && top + 2 * EVENT_HEIGHT <= panel.scrollTop + panel.clientHeight;
    if (track !== this.track || (hasMoved && !isInSight)) {
      panel.scrollTop = top - panel.clientHeight * 0.4;
    }
    Object.assign(this, { track, at, top });
    this.draw();
  }

  draw() {
    const { track, at, actions } = this;
    const { scrollTop, clientHeight } = byId("events");
    const first = Math.max(0, Math.floor(scrollTop / EVENT_HEIGHT) - 1);
    const shown = track.events.slice(first, first + Math.ceil(clientHeight / EVENT_HEIGHT) + 3);
    const rows = shown.map((event, index) => {
      const tense = event.at === at ? "now" : event.at > at ? "later" : "earlier";
      const row = element(
        `div.${tense}`,
        element("span.when", actions.trace.ticks.brief(event.at)),
        eventWords(event, actions),
        event.time !== event.tick.time && faint(` · ${exactSeconds(event.time)}`),
      );
      row.title = row.textContent.slice(row.firstChild.textContent.length);
      row.style.top = `${(first + index) * EVENT_HEIGHT}px`;
      row.onclick = () => actions.visit(event);
      return row;
    });
    fill(byId("event-rows"), rows);
  }
}
