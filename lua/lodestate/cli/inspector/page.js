// What is chosen (an agent, a position, a state in the graph), and the input that changes it.

class Inspector {
  constructor(trace) {
    this.trace = trace;
    this.timeline = new Timeline(trace);
    this.graph = new Graph(this);
    this.agent = trace.agents[0];
    this.focused = null;
    this.playing = 0;
    const visits = this.agent.visits;
    this.at = (visits[1] ?? visits[0]).at;
    // The first view is close enough to read the names.
    const readable = visits[Math.ceil(this.timeline.scale.width / 80) + 1];
    if (readable) this.timeline.show(visits[0].at, readable.at - visits[0].at);
    this.listenToKeys();
    this.listenToFields();
    this.listenToPointer();
    addEventListener("resize", () => this.render());
    addEventListener("hashchange", () => this.readLink());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.render();
    this.readLink();
  }

  render() {
    const { trace, agent, at } = this;
    this.timeline.render(agent, at);
    this.graph.render(agent, at, this.focused);
    renderWhy(trace, agent, at);
    renderEvents(agent, at, this);
    byId("tick").value = Math.floor(at);
    byId("scrubber").setAttribute("aria-valuenow", Math.floor(at));
    fill(byId("time"), seconds(trace.timeAt(at)));
    // Browsers ration changes of address.
    clearTimeout(this.linking);
    const link = `#agent=${agent.id}&tick=${at}`;
    this.linking = setTimeout(() => history.replaceState(null, "", link), 300);
  }

  readLink() {
    const link = new URLSearchParams(location.hash.slice(1));
    const tick = parseFloat(link.get("tick"));
    const agent = this.trace.byNumber.get(Number(link.get("agent")));
    this.go(Number.isNaN(tick) ? this.at : tick, agent);
  }

  go(at, agent = this.agent) {
    if (agent !== this.agent) this.timeline.reveal(agent);
    this.agent = agent;
    this.at = clamp(at, this.trace.first, this.trace.last);
    this.focused = null;
    this.timeline.follow(this.at);
    this.render();
  }

  focus(state) {
    this.focused = state;
    this.render();
  }

  step(ticks) {
    this.go((ticks > 0 ? Math.floor(this.at) : Math.ceil(this.at)) + ticks);
  }

  jump(direction, ...lists) {
    const found = lists.map((list) => neighbour(list, this.at, direction)).filter(Boolean);
    found.sort((a, b) => (a.at - b.at) * direction);
    if (found.length) this.go(found[0].at);
  }

  // Goes to the agent's nearest event that passes the test, wrapping round; else another's.
  seek(test, direction) {
    for (const agent of [this.agent, ...this.timeline.rows.map((row) => row.agent)]) {
      const found =
        neighbour(agent.events, this.at, direction, test) ??
        neighbour(agent.events, -direction * Infinity, direction, test);
      if (found) {
        this.go(found.at, agent);
        return true;
      }
    }
    return false;
  }

  chooseAgent(direction) {
    const rows = this.timeline.rows;
    const row = rows[rows.findIndex((each) => each.agent === this.agent) + direction];
    if (row) this.go(this.at, row.agent);
  }

  zoom(factor, around = this.at) {
    this.timeline.zoom(factor, around);
    this.render();
  }

  // Plays at the pace of the world's own time, but at least ten ticks a second.
  togglePlay() {
    clearInterval(this.playing);
    let [before, owed] = [performance.now(), 0];
    const advance = () => {
      const { trace } = this;
      let at = Math.floor(this.at);
      owed += Math.min(0.25, (performance.now() - before) / 1000);
      before = performance.now();
      while (at < trace.last && owed > 0) {
        owed -= clamp(trace.timeAt(at + 1) - trace.timeAt(at), 0.001, 0.1);
        at++;
      }
      if (at > this.at) this.go(at);
      if (this.at >= trace.last) this.togglePlay();
    };
    if (!this.playing && this.at >= this.trace.last) this.go(this.trace.first);
    this.playing = this.playing ? 0 : setInterval(advance, 30);
    fill(byId("play"), this.playing ? "pause" : "play");
  }

  listenToKeys() {
    const keys = {
      ArrowLeft: (far) => this.step(far ? -10 : -1),
      ArrowRight: (far) => this.step(far ? 10 : 1),
      ArrowUp: () => this.chooseAgent(-1),
      ArrowDown: () => this.chooseAgent(1),
      Home: () => this.go(this.trace.first),
      End: () => this.go(this.trace.last),
      p: () => this.jump(-1, this.agent.visits),
      n: () => this.jump(1, this.agent.visits),
      ",": () => this.jump(-1, this.agent.events, this.agent.whys),
      ".": () => this.jump(1, this.agent.events, this.agent.whys),
      " ": () => this.togglePlay(),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.zoom(Infinity),
      "/": () => byId("find").select(),
      "?": () => byId("keys").showModal(),
      Escape: () => this.focus(null),
    };
    addEventListener("keydown", (event) => {
      const { key, target } = event;
      if (byId("keys").open || event.ctrlKey || event.metaKey || event.altKey) return;
      if (target instanceof HTMLInputElement) return key === "Escape" && target.blur();
      if (!Object.hasOwn(keys, key)) return;
      event.preventDefault();
      keys[key](event.shiftKey);
    });
    for (const button of document.querySelectorAll("[data-key]")) {
      button.onclick = (event) => keys[button.dataset.key](event.shiftKey);
    }
    byId("keys").onclick = () => byId("keys").close();
  }

  listenToFields() {
    const [tick, find, filter] = ["tick", "find", "filter"].map(byId);
    const holds = (text, part) =>
      visible(text ?? "")
        .toLowerCase()
        .includes(part.toLowerCase());
    tick.onchange = () => {
      const wanted = parseInt(tick.value.replaceAll(",", ""), 10);
      this.go(Number.isNaN(wanted) ? this.at : wanted);
      tick.blur();
    };
    find.oninput = () => find.classList.remove("bad");
    find.onkeydown = ({ key, shiftKey }) => {
      if (key !== "Enter" || !find.value) return;
      const direction = shiftKey ? -1 : 1;
      const nameOf = (event) =>
        event.kind === "oscillated" ? event.kind : (event.state ?? event).name;
      const found =
        this.seek((event) => nameOf(event) === find.value, direction) ||
        this.seek((event) => holds(nameOf(event), find.value), direction);
      find.classList.toggle("bad", !found);
    };
    filter.oninput = () => {
      const agents = this.trace.agents.filter((agent) => holds(agent.label, filter.value));
      filter.classList.toggle("bad", !agents.length);
      this.timeline.list(agents);
      this.go(this.at, agents.includes(this.agent) ? this.agent : agents[0]);
    };
  }

  // A pointer lands on a nearby move, since a tick can be far narrower than a pixel.
  snap(agent, at, slack) {
    const index = indexAt(agent.visits, at);
    const near = [agent.visits[index], agent.visits[index + 1], { at: Math.round(at) }]
      .filter((item) => item && Math.abs(item.at - at) <= slack)
      .at(0);
    return near?.at ?? (this.timeline.span < 2 ? at : Math.round(at));
  }

  listenToPointer() {
    const { timeline } = this;
    const drag = (target, callback) => {
      target.onpointerdown = (event) => {
        if (event.button !== 0) return;
        callback(event, true);
        const move = (moved) => callback(moved, false);
        addEventListener("pointermove", move);
        addEventListener("pointerup", () => removeEventListener("pointermove", move), {
          once: true,
        });
      };
    };
    const scrub = (event, mayChoose) => {
      const { agent, at, slack } = timeline.pick(event);
      const chosen = (mayChoose && agent) || this.agent;
      const inView = clamp(at, timeline.from, timeline.from + timeline.span * 0.98);
      this.go(
        this.snap(chosen, timeline.from + timeline.span < this.trace.end ? inView : at, slack),
        chosen,
      );
    };
    drag(byId("lanes"), scrub);
    drag(byId("axis"), (event) => scrub(event, false));
    drag(byId("scrubber"), ({ clientX }) => {
      const at = timeline.whole.at(clientX - byId("scrubber").getBoundingClientRect().left);
      timeline.show(at - timeline.span / 2, timeline.span);
      this.go(this.snap(this.agent, at, 0));
    });
    byId("labels").onpointerdown = (event) => this.go(this.at, timeline.pick(event).agent);
    byId("rows").onscroll = () => timeline.render(this.agent, this.at);
    byId("lanes").onpointermove = (event) => this.showTip(event);
    byId("lanes").onpointerleave = () => (byId("tip").hidden = true);
    byId("timeline").addEventListener("wheel", (event) => this.turnWheel(event), {
      passive: false,
    });
  }

  turnWheel(event) {
    const { timeline } = this;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), timeline.pick(event).at);
    } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
      timeline.show(timeline.scale.at(sideways), timeline.span);
      this.render();
    } else {
      return;
    }
    event.preventDefault();
  }

  showTip(event) {
    const { agent, visit, span } = this.timeline.pick(event);
    const tip = byId("tip");
    tip.hidden = !(span || visit?.state);
    if (span) {
      const ending = span.end && `, ${span.end.detail ?? "replaced"} ${when(span.until)}`;
      fill(tip, eventWords(span.event), element("div", `called ${when(span.at)}`, ending));
    } else if (visit?.state) {
      const next = neighbour(agent.visits, visit.at, 1);
      const stay = element("div", `entered ${when(visit.at)}`, next && `, left ${when(next.at)}`);
      fill(tip, eventWords(visit), stay);
    }
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  }
}

function openPage({ title, ending, lastLine, lines }) {
  const trace = new Trace(lines);
  const ticks = trace.end - 1 - trace.first;
  const counts = [
    counted(trace.agents.length, "agent"),
    counted(trace.moves, "move"),
    counted(ticks, "tick"),
  ];
  const notices = [
    ending === "cut" && `The trace is cut off in line ${lastLine}. All before that is shown.`,
    ending === "open" &&
      "The recording was not stopped: the game was still running, or it ended without calling stop.",
    !trace.agents.length && "No agent was recorded.",
  ].filter(Boolean);
  document.title = `${visible(title)} · Lodestate`;
  fill(byId("title"), title);
  fill(byId("summary"), counts.join(" · "));
  fill(byId("notice"), notices.join(" "));
  byId("notice").hidden = !notices.length;
  byId("scrubber").setAttribute("aria-valuemin", trace.first);
  byId("scrubber").setAttribute("aria-valuemax", trace.end - 1);
  document.body.classList.toggle("empty", !trace.agents.length);
  if (trace.agents.length) new Inspector(trace);
}

openPage(JSON.parse(byId("data").textContent));
