// Opens the trace that the page holds, or follows the one that its server reads.

const POLL_INTERVAL = 100; // milliseconds

function showSummary(trace, notices) {
  const counts = [
    counted(trace.agents.length, "agent"),
    counted(trace.moves, "move"),
    counted(Math.max(0, trace.end - 1 - trace.first - trace.ticks.jumps.length), "tick"),
  ];
  const rewinds = trace.ticks.jumps.filter(({ jump }) => jump === "rewind").length;
  fill(byId("summary"), counts.join(" · "), rewinds > 0 && ` · ${counted(rewinds, "rewind")}`);
  fill(byId("notice"), notices.filter(Boolean).join(" "));
  byId("notice").hidden = !notices.some(Boolean);
  byId("scrubber").setAttribute("aria-valuemin", trace.first);
  byId("scrubber").setAttribute("aria-valuemax", trace.end - 1);
  document.body.classList.toggle("empty", !trace.agents.length);
}

function openTrace({ format, ending, lastLine, lines }) {
  const trace = new Trace(format);
  trace.add(lines);
  showSummary(trace, [
    ending === "cut" && `The trace is cut off in line ${lastLine}. All before that is shown.`,
    ending === "open" &&
      "The recording was not stopped: the game was still running, or it ended without calling stop.",
    !trace.agents.length && "No agent was recorded.",
  ]);
  return trace.agents.length > 0 && new Inspector(trace, false);
}

async function fetchNews(from) {
  try {
    const response = await fetch(`trace?from=${from}`);
    return await response.json();
  } catch {
    return null;
  }
}

// `game` names the run that the server is reading. When that changes, the page starts afresh.
async function followTrace() {
  const trace = new Trace();
  let [inspector, game, count] = [null, null, 0];
  trace.add([]);
  byId("live").hidden = false;
  for (;;) {
    const news = await fetchNews(count);
    const started = performance.now();
    if (news && count > 0 && news.game !== game) break;
    if (news?.lines.length && !inspector?.isPressed) {
      [game, count, trace.format] = [news.game, count + news.lines.length, news.format];
      if (inspector) inspector.grow(news.lines);
      else trace.add(news.lines);
    }
    showSummary(trace, [
      !news && "The server does not answer. All that it has sent is shown.",
      news?.problem,
      news?.ending === "stopped" && "The recording has ended. The page follows the next run too.",
      news && !news.problem && !trace.agents.length && "Waiting for the game to record an agent.",
    ]);
    if (!inspector && trace.agents.length) inspector = new Inspector(trace, true);
    // Resting for longer than the work took leaves most of the computer to the game.
    const rest = Math.max(POLL_INTERVAL, 2 * (performance.now() - started));
    await new Promise((resolve) => setTimeout(resolve, news?.hasMore ? 0 : rest));
  }
  clearTimeout(inspector?.addressTimer);
  history.replaceState(null, "", location.pathname);
  location.reload();
}

function openPage(data) {
  document.title = `${visible(data.title)} · Lodestate`;
  fill(byId("title"), data.title);
  if (data.lines) openTrace(data);
  else followTrace();
}

openPage(JSON.parse(byId("data").textContent));
