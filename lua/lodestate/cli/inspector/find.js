// Finding events by their names and kinds, in all agents at once.

const lowered = (text) => visible(text ?? "").toLowerCase();

const nameOf = (event) => (event.state ?? event).name;

// The words, apart from its name, by which an event can be found.
function keywordsOf(event) {
  switch (event.kind) {
    case "refused":
      return `refused ${verdictWords(event.verdict)}`;
    case "ended":
    case "trigger":
      return event.how;
    case "message":
      return event.handled ? "" : "unhandled";
    case "agent":
      return ARRIVALS.get(event.cause) ?? "";
    case "move":
    case "request":
    case "sent":
    case "sends":
      return "";
    default:
      return event.kind;
  }
}

function eventsWhere(tracks, test) {
  return tracks.flatMap((track) => track.events.filter(test)).sort((a, b) => a.at - b.at);
}

// The events with exactly this name; or else those in whose name and keywords each word appears.
function findEvents(tracks, query) {
  const exact = eventsWhere(tracks, (event) => nameOf(event) === query);
  const words = lowered(query).split(" ").filter(Boolean);
  if (exact.length || !words.length) return exact;
  const answers = new Map();
  return eventsWhere(tracks, (event) => {
    const key = `${nameOf(event) ?? ""} ${keywordsOf(event)}`;
    if (!answers.has(key))
      answers.set(
        key,
        words.every((word) => lowered(key).includes(word)),
      );
    return answers.get(key);
  });
}

// The event after (1) or before (-1) the last one visited, or else the position. It wraps round.
function nextOf(events, visited, at, direction) {
  const index = visited?.at === at ? events.indexOf(visited) : -1;
  if (index >= 0) return events.at((index + direction) % events.length);
  const found = direction > 0 ? events.find((event) => event.at >= at) : neighbour(events, at, -1);
  return found ?? events.at(direction > 0 ? 0 : -1);
}
