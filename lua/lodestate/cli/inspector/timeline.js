// The timeline: which rows and ticks are in view, and what lies under a pointer.

class Timeline {
  constructor(trace) {
    this.trace = trace;
    this.from = trace.first;
    this.span = trace.end - trace.first;
    this.drawn = {};
    this.list(trace.agents);
  }

  // Each agent has a row, and its layers have the rows under it.
  list(agents) {
    let top = 0;
    this.rows = agents
      .flatMap((agent) => [agent, ...agent.layers])
      .map((track) => {
        const series = [...track.series.values()].filter(({ varies }) => varies);
        const height = BARE_ROW_HEIGHT + (track.lanes.length + series.length) * LANE_HEIGHT;
        top += height;
        return { track, at: top - height, height, lanes: track.lanes, series };
      });
    byId("extent").style.height = `${top}px`;
    this.drawn = {};
  }

  get scale() {
    return new Scale(this.from, this.span, byId("lanes").clientWidth);
  }

  get whole() {
    const { first, end } = this.trace;
    return new Scale(first, end - first, byId("scrubber").clientWidth);
  }

  show(from, span) {
    const { first, end } = this.trace;
    this.span = clamp(span, (end - first) * 1e-7, end - first);
    this.from = clamp(from, first, end - this.span);
  }

  zoom(factor, around) {
    const share = clamp((around - this.from) / this.span, 0, 1);
    this.show(this.from, this.span * factor);
    this.show(around - share * this.span, this.span);
  }

  follow(at) {
    if (at < this.from || at > this.from + this.span * 0.98)
      this.show(at - this.span / 3, this.span);
  }

  reveal(track) {
    const row = this.rows.find((each) => each.track === track);
    const rows = byId("rows");
    if (!row) return;
    rows.scrollTop = Math.min(
      row.at,
      Math.max(rows.scrollTop, row.at + row.height - rows.clientHeight),
    );
  }

  // When the chosen row is scrolled out of view, its states stay at the edge.
  pinnedRow(chosen, scrollTop, height) {
    const row = this.rows.find(({ track }) => track === chosen);
    const at = row && clamp(row.at, scrollTop, scrollTop + height - BARE_ROW_HEIGHT);
    if (!row || Math.abs(at - row.at) < 1) return null;
    return { track: chosen, at, height: BARE_ROW_HEIGHT, lanes: [], series: [] };
  }

  // The track and position under a pointer, and the visit, request, value or flag there.
  pick({ clientX, clientY }) {
    const x = clientX - byId("lanes").getBoundingClientRect().left;
    const y = clientY - byId("extent").getBoundingClientRect().top;
    const { pinned, trace } = this;
    const isPinned = pinned && y >= pinned.at && y < pinned.at + pinned.height;
    const row = isPinned ? pinned : itemAt(this.rows, y);
    const [at, slack] = [this.scale.at(x), this.scale.at(3) - this.from];
    if (!row) return { at, slack };
    const { track } = row;
    const index = Math.floor((y - row.at - ROW_PADDING - STATE_HEIGHT) / LANE_HEIGHT);
    const series = row.series[index - row.lanes.length];
    const span = row.lanes[index] && itemAt(row.lanes[index], at + slack);
    const flags = y - row.at <= ROW_PADDING + 2 ? [track.faults, track.marks] : [];
    const mark = flags.map((list) => itemAt(list, at + slack)).find((f) => f?.at >= at - slack);
    if (series) return { track, at, slack, series };
    if (mark) return { track, at, slack, mark };
    if (!row.lanes[index]) return { track, at, slack, visit: itemAt(track.visits, at) };
    return { track, at, slack, span: at <= (span?.end?.at ?? trace.end) + slack && span };
  }

  render(chosen, at) {
    const { scrollTop, clientHeight } = byId("rows");
    const shown = this.rows.slice(
      Math.max(0, indexAt(this.rows, scrollTop)),
      indexAt(this.rows, scrollTop + clientHeight) + 1,
    );
    this.pinned = this.pinnedRow(chosen, scrollTop, clientHeight);
    if (this.pinned) shown.push(this.pinned);
    const [scale, whole] = [this.scale, this.whole];
    const style = getComputedStyle(document.body);
    this.ink = (name) => style.getPropertyValue(`--${name}`);
    const look = [chosen.id, scale.width, window.devicePixelRatio, this.ink("text")].join();
    const view = [look, this.from, this.span, scrollTop, clientHeight].join();
    if (this.drawn.look !== look) this.drawOverview(chosen, whole);
    if (this.drawn.view !== view) {
      this.drawAxis(scale);
      const context = sharpContext(byId("lanes"), scale.width, clientHeight);
      const painter = new RowPainter(context, scale, this.trace, this.ink);
      byId("lanes").style.top = `${scrollTop}px`;
      for (const row of shown) painter.paint(row, row.at - scrollTop, row.track === chosen);
    }
    this.drawn = { look, view };

    fill(
      byId("labels"),
      shown.map((row) => this.label(row, chosen, at)),
    );
    const x = scale.x(at);
    byId("cursor").hidden = x < 0 || x > scale.width;
    byId("cursor").style.transform = `translateX(${Math.floor(x)}px)`;
    byId("thumb").style.left = `${whole.x(at)}px`;
    byId("window").style.left = `${whole.x(this.from)}px`;
    byId("window").style.width = `${whole.x(this.from + this.span) - whole.x(this.from)}px`;
  }

  label({ track, at: top, height, lanes, series }, chosen, at) {
    const state = itemAt(track.visits, at)?.state;
    // A long name is cut short, but never the agent's number.
    const number = !track.isLayer && element("span.number", ` #${track.id}`);
    const name = element("b", element("span", track.name ?? track.machine.name), number);
    const values = series.map(({ kind, name: key, items }, index) => {
      const value = itemAt(items, at)?.value;
      const line = element(
        "small",
        key,
        (kind === "param" || kind === "speed") && ` = ${value ?? ""}`,
      );
      line.style.top = `${ROW_PADDING + STATE_HEIGHT + (lanes.length + index) * LANE_HEIGHT}px`;
      return line;
    });
    const label = element("div", name, state && chip(state), values);
    label.classList.toggle("selected", track === chosen);
    label.classList.toggle("layer", track.isLayer);
    name.title = visible(track.label);
    label.style.top = `${top}px`;
    label.style.height = `${height}px`;
    return label;
  }

  drawOverview(track, whole) {
    const context = sharpContext(byId("overview"), whole.width, 12);
    whole.sample(track.visits, this.trace.end, ({ state }, left, right) => {
      context.fillStyle = state?.colour ?? "transparent";
      context.fillRect(left, 0, right - left, 12);
    });
  }

  drawAxis(scale) {
    const context = sharpContext(byId("axis"), scale.width, 22);
    const least = Math.max(1, (scale.span * 80) / Math.max(scale.width, 80));
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((m) => m * power).find((each) => each >= least);
    context.fillStyle = this.ink("faint");
    for (let at = Math.ceil(scale.from / step) * step; at < scale.from + scale.span; at += step) {
      context.fillRect(Math.floor(scale.x(at)), 8, 1, 14);
      const [text, left] = [grouped(this.trace.ticks.at(at).number), scale.x(at) + 4];
      if (left + context.measureText(text).width < scale.width) context.fillText(text, left, 13);
    }
  }
}
