// What is chosen (an agent or layer, a position, a state in the graph), and the ways to change it.

const ADDRESS_INTERVAL = 350; // milliseconds; browsers limit how often the address may change
const LIVE_SECONDS = 10; // of a running game, which the timeline shows at least

class Inspector {
  // `host` is the page that shows it:
  //   isLive        whether the trace may still grow
  //   keys          the element within which keys count; without it, the inspector has the window
  //                 and the address to itself
  //   pictureOf     gives the picture of a track's whole machine
  //   togglePlay    optionally plays and pauses in place of the inspector
  //   onGo, onBox   optionally hear of a new position, and of a click on a state in a graph
  //   onPlay        optionally hears when the inspector begins or ceases to play
  //   speedOf       optionally gives how fast it plays
  constructor(trace, host) {
    this.host = host;
    this.graph = new Graph(this);
    this.machine = new MachineView(this);
    this.events = new EventList(this);
    this.problems = new ProblemList(this);
    this.isWhole = false;
    this.playing = 0;
    this.open(trace);
    listenToKeys(this, host.keys ?? window);
    listenToFields(this);
    listenToPointer(this);
    addEventListener("resize", () => this.render());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.render();
    if (host.keys) return;
    addEventListener("hashchange", () => this.readAddress());
    this.readAddress();
  }

  // Takes another trace. It must have an agent.
  open(trace) {
    this.trace = trace;
    this.timeline = new Timeline(trace);
    this.track = trace.tracks.get(this.track?.id) ?? trace.agents[0];
    this.focused = null;
    this.visited = null; // the event that a link or a search led to
    this.found = [];
    this.isFollowing = this.host.isLive;
    const { visits } = this.track;
    this.at = this.isFollowing ? trace.last : (visits[1] ?? visits[0]).at;
    // The first view is close enough to read the names.
    const readable = visits[Math.ceil(this.timeline.scale.width / 80) + 1];
    if (readable) this.timeline.show(visits[0].at, readable.at - visits[0].at);
    this.problems.refresh();
  }

  render() {
    const { track, at } = this;
    this.timeline.render(track, at);
    this.graph.render(track, at, this.focused);
    if (this.isWhole) this.machine.render(track, at);
    renderWhy(track, at, this);
    this.events.render(track, at);
    this.problems.render();
    this.showPlace();
    if (!this.host.keys)
      this.addressTimer ||= setTimeout(() => this.writeAddress(), ADDRESS_INTERVAL);
  }

  // A page that keeps up with a game names no tick, so that it keeps up again after a reload.
  writeAddress() {
    clearTimeout(this.addressTimer);
    this.addressTimer = 0;
    history.replaceState(null, "", this.addressOf(this.isFollowing ? null : this.at));
  }

  showPlace() {
    const { trace, at, found } = this;
    const { number, play } = trace.ticks.at(at);
    if (document.activeElement !== byId("tick")) byId("tick").value = number;
    byId("scrubber").setAttribute("aria-valuenow", number);
    byId("live").setAttribute("aria-pressed", this.isFollowing);
    fill(byId("time"), seconds(trace.timeAt(at, this.track)));
    const plays = trace.ticks.plays.get(number).length;
    fill(byId("other-play"), `play ${play} of ${plays}`);
    byId("other-play").hidden = !trace.ticks.jumps.length;
    byId("other-play").disabled = plays === 1;
    const index = found.indexOf(this.visited);
    const count =
      index < 0 ? `${grouped(found.length)} found` : `${index + 1} of ${grouped(found.length)}`;
    fill(byId("found"), byId("find").value !== "" && count);
  }

  complain(words) {
    fill(byId("complaint"), words);
    byId("complaint").hidden = !words;
  }

  // After a rewind a tick is played again, and `play` says which time is meant.
  addressOf(at, track = this.track) {
    const link = new URLSearchParams({ agent: track.agent.id });
    if (track.isLayer) link.set("layer", track.name);
    if (this.isWhole) link.set("view", "whole");
    if (at === null) return `#${link}`;
    const tick = this.trace.ticks.at(at);
    link.set("tick", tick.number);
    if (tick.play > 1) link.set("play", tick.play);
    if (at !== tick.at) link.set("step", at - tick.at);
    return `#${link}`;
  }

  readAddress() {
    const { ticks, tracks } = this.trace;
    const link = new URLSearchParams(location.hash.slice(1));
    const [id, layer, tick] = ["agent", "layer", "tick"].map((key) => link.get(key));
    const track = tracks.get(layer === null ? Number(id) : `${id}.${layer}`);
    const number = Math.floor(parseFloat(tick));
    const entry = ticks.plays.get(number)?.[(link.get("play") ?? 1) - 1];
    const usual = this.host.isLive ? this.trace.last : this.at;
    const nearest = Number.isNaN(number) ? usual : ticks.nearest("number", number, this.at).at;
    const step = Number(link.get("step") ?? parseFloat(tick) - number) || 0;
    this.setWhole(link.get("view") === "whole");
    this.go(entry ? entry.at + step : nearest, track);
    const missing = [
      id !== null && !track && (layer === null ? `agent ${id}` : `layer ${layer} in agent ${id}`),
      tick !== null && !entry && `tick ${tick}`,
    ].filter(Boolean);
    const shown = `${this.track.label} ${ticks.when(this.at)}`;
    if (missing.length)
      this.complain(`The trace has no ${missing.join(" and no ")}. This is ${shown}.`);
  }

  go(at, track = this.track) {
    if (track !== this.track && !this.timeline.rows.some((row) => row.track === track)) {
      byId("filter").value = "";
      this.filter();
    }
    if (track !== this.track) this.timeline.reveal(track);
    this.track = track;
    this.at = clamp(at, this.trace.first, this.trace.last);
    this.focused = null;
    if (this.visited?.at !== this.at) this.visited = null;
    this.isFollowing = this.host.isLive && this.at >= this.trace.last && !this.visited;
    this.complain("");
    this.timeline.follow(this.at);
    this.render();
    this.host.onGo?.();
  }

  goToEnd() {
    this.pause();
    this.visited = null;
    this.go(this.trace.last);
  }

  goToOtherPlay(direction) {
    const { number, play } = this.trace.ticks.at(this.at);
    const plays = this.trace.ticks.plays.get(number);
    this.go(plays.at((play - 1 + direction) % plays.length).at);
  }

  // Follows a link. The browser's Back returns along it.
  visit(event) {
    this.pause();
    const target = this.addressOf(event.at, event.track);
    if (!this.host.keys) this.writeAddress();
    if (!this.host.keys && target !== location.hash) history.pushState(null, "", target);
    this.visited = event;
    this.go(event.at, event.track);
  }

  setWhole(isWhole) {
    this.isWhole = byId("around").hidden = isWhole;
    byId("whole").hidden = !isWhole;
    byId("show-whole").setAttribute("aria-pressed", isWhole);
    document.body.classList.toggle("whole", isWhole);
  }

  showWhole(isWhole) {
    this.setWhole(isWhole);
    this.render();
  }

  focus(state) {
    this.pause();
    this.isFollowing &&= !state;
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

  chooseRow(direction) {
    const { rows } = this.timeline;
    const row = rows[rows.findIndex(({ track }) => track === this.track) + direction];
    if (row) this.go(this.at, row.track);
  }

  zoom(factor, around = this.at) {
    this.hasZoomed = true;
    this.timeline.zoom(factor, around);
    this.render();
  }

  // Lists the agents whose labels hold the filter's text. The search keeps to them.
  filter() {
    const part = lowered(byId("filter").value);
    const agents = this.trace.agents.filter(({ label }) => lowered(label).includes(part));
    const isNew = part !== this.filterText;
    this.filterText = part;
    byId("filter").classList.toggle("bad", !agents.length);
    this.timeline.list(agents);
    if (isNew) this.timeline.reveal(this.track);
    this.search();
  }

  search() {
    const query = byId("find").value;
    const tracks = this.timeline.rows.map(({ track }) => track);
    this.found = query ? findEvents(tracks, query) : [];
    byId("find").classList.toggle("bad", query !== "" && !this.found.length);
  }

  findNext(direction) {
    if (this.found.length) this.visit(nextOf(this.found, this.visited, this.at, direction));
  }

  pause() {
    clearInterval(this.playing);
    this.playing = 0;
    fill(byId("play"), "play");
    this.host.onPlay?.();
  }

  // Plays at the pace of the world's own time, but at least ten ticks a second.
  togglePlay() {
    if (this.playing) return this.pause();
    if (this.host.togglePlay) return this.host.togglePlay();
    const { trace } = this;
    let [before, owed] = [performance.now(), 0];
    const advance = () => {
      let at = Math.floor(this.at);
      const speed = this.isPressed ? 0 : (this.host.speedOf?.() ?? 1);
      owed += speed * Math.min(0.25, (performance.now() - before) / 1000);
      before = performance.now();
      while (at < trace.last && owed > 0) {
        const length = trace.ticks.at(at + 1).time - trace.ticks.at(at).time;
        owed -= clamp(length / FLICKS_PER_SECOND, 0.001, 0.1);
        at++;
      }
      if (at > this.at) this.go(at);
      if (this.at >= trace.last) this.pause();
    };
    if (this.at >= trace.last) this.go(trace.first);
    this.playing = setInterval(advance, 30);
    this.host.onPlay?.();
    return fill(byId("play"), "pause");
  }

  // Takes a running game's new lines. A page that is following stays at the end.
  grow(lines) {
    const { trace, timeline } = this;
    trace.add(lines);
    if (this.isFollowing) {
      // A young trace fills the view until it is long enough to scroll.
      const { list } = trace.ticks;
      const tickLength = Math.max(
        list.at(-1).time - list.at(-2)?.time || 0,
        FLICKS_PER_SECOND / 144,
      );
      const least = Math.max(
        timeline.scale.width / 8,
        (LIVE_SECONDS * FLICKS_PER_SECOND) / tickLength,
      );
      const span = this.hasZoomed ? timeline.span : least;
      this.at = trace.last;
      timeline.show(trace.end, span);
    }
    this.filter();
    this.problems.refresh();
    this.render();
  }
}
