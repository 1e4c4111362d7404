// Opens the trace that the page holds, or follows the one that its server reads.

const POLL_INTERVAL = 100; // milliseconds
const SILENCE = 3000; // milliseconds without a line, after which a game does not look live

// From format 3 on, a layer is drawn inside its agent's picture.
const pictureIn = (pictures, trace) => (track, at) => {
  const { state } = itemAt((trace.format < 3 ? track : track.agent).visits, at) ?? {};
  return state && pictures[state.machine.number];
};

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

function openTrace({ format, ending, lastLine, pictures, lines }) {
  const trace = new Trace(format);
  trace.add(lines);
  showSummary(trace, [
    ending === "cut" && `The trace is cut off in line ${lastLine}. All before that is shown.`,
    ending === "open" &&
      "The recording was not stopped: the game was still running, or it ended without calling stop.",
    !trace.agents.length && "No agent was recorded.",
  ]);
  return (
    trace.agents.length > 0 &&
    new Inspector(trace, { isLive: false, pictureOf: pictureIn(pictures, trace) })
  );
}

async function fetchJson(address) {
  try {
    return await (await fetch(address)).json();
  } catch {
    return null;
  }
}

// Nothing tells a game that was killed from one that is stopped in a debugger.
function liveNotices(news, trace, isSilent) {
  if (!news) return ["The server does not answer. All that it has sent is shown."];
  return [
    news.problem,
    news.ending === "stopped" && "The recording has ended. The page follows the next run too.",
    !news.problem && !trace.agents.length && "Waiting for the game to record an agent.",
    isSilent && "The game has stopped writing. It is paused, or it has ended without calling stop.",
  ];
}

// `game` names the run that the server is reading. When that changes, the page starts afresh.
async function followTrace() {
  const [trace, pictures] = [new Trace(), {}];
  let [inspector, game, drawn, heard] = [null, null, 0, performance.now()];
  trace.add([]);
  byId("live").hidden = false;
  for (;;) {
    const news = await fetchJson(`trace?from=${trace.lines.length}`);
    const started = performance.now();
    if (news && trace.lines.length > 0 && news.game !== game) break;
    if (news?.lines.length) heard = started;
    if (news?.lines.length && !inspector?.isPressed) {
      [game, trace.format] = [news.game, news.format];
      if (inspector) inspector.grow(news.lines);
      else trace.add(news.lines);
    }
    const isOpen = news?.ending === "open" && !news.problem;
    const isSilent = isOpen && trace.agents.length > 0 && started - heard > SILENCE;
    showSummary(trace, liveNotices(news, trace, isSilent));
    fill(byId("live"), isOpen && !isSilent ? "live" : "end");
    // The address may name a late tick, so the page opens only when it has caught up.
    if (!inspector && trace.agents.length && !news?.hasMore)
      inspector = new Inspector(trace, { isLive: true, pictureOf: pictureIn(pictures, trace) });
    if (inspector?.isWhole && news && news.pictureVersion !== drawn) {
      drawn = news.pictureVersion;
      Object.assign(pictures, await fetchJson("pictures"));
      inspector.render();
    }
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
