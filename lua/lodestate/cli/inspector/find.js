// Finding events by their names and kinds, in all agents at once.

const lowered = (text) => visible(text ?? "").toLowerCase();

const nameOf = (event) => (event.state ?? event).name;

// The parents that a move or an arrival enters.
function parentsEntered({ state, from }) {
  const stayed = from ? ancestorsOf(from) : [];
  return state
    ? ancestorsOf(state)
        .filter((each) => !stayed.includes(each))
        .map(({ name }) => name)
    : [];
}

// The words, apart from its name, by which an event can be found: those that its row shows.
const KEYWORDS = {
  move: (event) => `${parentsEntered(event).join(" ")} by ${causeOf(event)}`,
  agent: (event) => `${parentsEntered(event).join(" ")} ${ARRIVALS.get(event.cause) ?? ""}`,
  removed: ({ track }) => (track.isLayer ? "layer stops" : "removed"),
  refused: ({ verdict, text }) => `request refused ${verdictWords(verdict)} ${text}`,
  ended: ({ how }) => `request ${how}`,
  lost: ({ reason }) => `change to lost ${reason.text}`,
  sent: () => "message on its way",
  message: (event) => `message ${event.fate} ${takersText(event)}`,
  taken: (event) => `kept message ${takersText(event)}`,
  dropped: () => "message dropped",
  window: ({ value }) => (value ? "window opens" : "window closes"),
  param: ({ value }) => `= ${value}`,
  trigger: ({ noun, how }) => `${noun} ${how}`,
  speed: ({ value }) => `speed ${value}`,
  paused: ({ value }) => (value ? "paused" : "resumed"),
  oscillated: ({ between }) => `oscillates oscillated oscillation between ${between.join(" and ")}`,
};

function eventsWhere(tracks, test) {
  return tracks.flatMap((track) => track.events.filter(test)).sort((a, b) => a.at - b.at);
}

// The events with exactly this name; or else those in which each word appears. A word may also be
// the number or the machine of their agent, or the name of their layer.
function findEvents(tracks, query) {
  const isNamed = (event) =>
    nameOf(event) === query ||
    (event.state?.parent !== undefined && parentsEntered(event).includes(query));
  const exact = eventsWhere(tracks, isNamed);
  const words = lowered(query).split(" ").filter(Boolean);
  if (exact.length || !words.length) return exact;
  const found = tracks.flatMap((track) => {
    const label = lowered(track.label).split(" ");
    const wanted = words.filter((word) => !label.includes(word));
    if (wanted.some((word) => /^#\d+$/.test(word))) return [];
    const answers = new Map();
    return track.events.filter((event) => {
      const text = `${nameOf(event) ?? ""} ${KEYWORDS[event.kind]?.(event) ?? event.kind}`;
      if (!answers.has(text))
        answers.set(
          text,
          wanted.every((word) => lowered(text).includes(word)),
        );
      return answers.get(text);
    });
  });
  return found.sort((a, b) => a.at - b.at);
}

// The event after (1) or before (-1) the last one visited, or else the position. It wraps round.
function nextOf(events, visited, at, direction) {
  const index = visited?.at === at ? events.indexOf(visited) : -1;
  if (index >= 0) return events.at((index + direction) % events.length);
  const found = direction > 0 ? events.find((event) => event.at >= at) : neighbour(events, at, -1);
  return found ?? events.at(direction > 0 ? 0 : -1);
}
