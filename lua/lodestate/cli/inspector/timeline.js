// The timeline. Drawing costs by the pixel and by the visible row, however long the trace is.

const STATE_HEIGHT = 22;
const LANE_HEIGHT = 16;
const ROW_PADDING = 7;
const FONT = "12px system-ui, sans-serif";

function sharpContext(canvas, width, height) {
  const scale = window.devicePixelRatio;
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  context.font = FONT;
  context.textBaseline = "middle";
  return context;
}

function drawLabel(context, text, left, right, middle, colour) {
  const room = right - left - 7;
  if (room < 14) return;
  let shown = visible(text);
  const width = context.measureText(shown).width;
  if (width > room) {
    const characters = [...shown];
    const fitting = Math.floor((characters.length * (room - 10)) / width);
    if (fitting < 2) return;
    shown = `${characters.slice(0, fitting).join("")}…`;
  }
  context.fillStyle = colour;
  context.fillText(shown, left + 4, middle + 0.5, room);
}

// A stretch of the trace, laid over so many pixels.
class Scale {
  constructor(from, span, width) {
    Object.assign(this, { from, span, width });
  }

  x(at) {
    return ((at - this.from) / this.span) * this.width;
  }

  at(x) {
    return this.from + (x / this.width) * this.span;
  }

  // Calls back with each item in view and where the next begins; at most one for each pixel.
  sample(items, end, callback) {
    let index = Math.max(0, indexAt(items, this.from));
    while (index < items.length && items[index].at <= this.from + this.span) {
      const left = Math.max(0, Math.floor(this.x(items[index].at)));
      const right = Math.min(this.width, Math.floor(this.x(items[index + 1]?.at ?? end)));
      callback(items[index], left, Math.max(right, left + 1));
      index = right > left ? index + 1 : Math.max(index + 1, indexAt(items, this.at(left + 1)));
    }
  }
}

class Timeline {
  constructor(trace) {
    this.trace = trace;
    this.from = trace.first;
    this.span = trace.end - trace.first;
    this.drawn = {};
    this.list(trace.agents);
  }

  list(agents) {
    let top = 0;
    this.rows = agents.map((agent) => {
      const height = STATE_HEIGHT + agent.lanes.length * LANE_HEIGHT + 2 * ROW_PADDING;
      top += height;
      return { agent, at: top - height, height };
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

  reveal(agent) {
    const row = this.rows.find((each) => each.agent === agent);
    const rows = byId("rows");
    if (!row) return;
    rows.scrollTop = Math.min(
      row.at,
      Math.max(rows.scrollTop, row.at + row.height - rows.clientHeight),
    );
  }

  // The agent, position and state visit or request span under a pointer.
  pick({ clientX, clientY }) {
    const x = clientX - byId("lanes").getBoundingClientRect().left;
    const y = clientY - byId("extent").getBoundingClientRect().top;
    const row = itemAt(this.rows, y);
    const [at, slack] = [this.scale.at(x), this.scale.at(3) - this.from];
    if (!row) return { at, slack };
    const lane =
      row.agent.lanes[Math.floor((y - row.at - ROW_PADDING - STATE_HEIGHT) / LANE_HEIGHT)];
    const span = lane && itemAt(lane, at + slack);
    const visit = !lane && itemAt(row.agent.visits, at);
    return { agent: row.agent, at, slack, visit, span: span && at <= span.until + slack && span };
  }

  render(selected, at) {
    const { scrollTop, clientHeight } = byId("rows");
    const shown = this.rows.slice(
      Math.max(0, indexAt(this.rows, scrollTop)),
      indexAt(this.rows, scrollTop + clientHeight) + 1,
    );
    const [scale, whole] = [this.scale, this.whole];
    const style = getComputedStyle(document.body);
    this.ink = (name) => style.getPropertyValue(`--${name}`);
    const look = [selected.id, scale.width, window.devicePixelRatio, this.ink("text")].join();
    const view = [look, this.from, this.span, scrollTop, clientHeight].join();
    if (this.drawn.look !== look) this.drawOverview(selected, whole);
    if (this.drawn.view !== view) {
      this.drawAxis(scale);
      this.drawRows(shown, selected, scale, scrollTop, clientHeight);
    }
    this.drawn = { look, view };

    fill(
      byId("labels"),
      shown.map((row) => this.label(row, selected, at)),
    );
    const x = scale.x(at);
    byId("cursor").hidden = x < 0 || x > scale.width;
    byId("cursor").style.transform = `translateX(${Math.floor(x)}px)`;
    byId("thumb").style.left = `${whole.x(at)}px`;
    byId("window").style.left = `${whole.x(this.from)}px`;
    byId("window").style.width = `${whole.x(this.from + this.span) - whole.x(this.from)}px`;
  }

  label({ agent, at: top, height }, selected, at) {
    const state = itemAt(agent.visits, at)?.state;
    const name = element("b", agent.label);
    const label = element(agent === selected ? "div.selected" : "div", name, state && chip(state));
    name.title = visible(agent.label);
    label.style.top = `${top}px`;
    label.style.height = `${height}px`;
    return label;
  }

  drawOverview(agent, whole) {
    const context = sharpContext(byId("overview"), whole.width, 12);
    whole.sample(agent.visits, this.trace.end, ({ state }, left, right) => {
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
      const [text, left] = [grouped(at), scale.x(at) + 4];
      if (left + context.measureText(text).width < scale.width) context.fillText(text, left, 13);
    }
  }

  drawRows(rows, selected, scale, scrollTop, height) {
    const context = sharpContext(byId("lanes"), scale.width, height);
    byId("lanes").style.top = `${scrollTop}px`;
    for (const { agent, at, height: rowHeight } of rows) {
      const top = at - scrollTop;
      context.fillStyle = agent === selected ? this.ink("chosen") : "transparent";
      context.fillRect(0, top, scale.width, rowHeight);
      context.fillStyle = this.ink("line");
      context.fillRect(0, top + rowHeight - 1, scale.width, 1);
      this.drawStates(context, agent, scale, top + ROW_PADDING);
      this.drawMarks(context, agent, scale, top);
      agent.lanes.forEach((lane, index) => {
        const y = top + ROW_PADDING + STATE_HEIGHT + index * LANE_HEIGHT + 2;
        this.drawRequests(context, agent, lane, scale, y);
      });
    }
  }

  drawStates(context, agent, scale, y) {
    scale.sample(agent.visits, this.trace.end, ({ state }, left, right) => {
      if (!state) return;
      context.fillStyle = state.colour;
      context.fillRect(left, y, right - left - (right - left > 3 ? 1 : 0), STATE_HEIGHT);
      drawLabel(context, state.name, left, right, y + STATE_HEIGHT / 2, "#17202b");
    });
  }

  // Messages, oscillation, restores and reloads are small flags above the states.
  drawMarks(context, agent, scale, top) {
    const isMark = (event) => ["message", "oscillated", "agent"].includes(event.kind);
    agent.marks ??= agent.events.slice(1).filter(isMark);
    const [plain, bad] = [this.ink("text"), this.ink("bad")];
    scale.sample(agent.marks, this.trace.end, (event, left) => {
      if (event.at < scale.from) return;
      context.fillStyle = event.kind === "oscillated" || event.detail === false ? bad : plain;
      context.fillRect(left - 1, top + 2, 3, 5);
    });
  }

  drawRequests(context, agent, lane, scale, y) {
    const height = LANE_HEIGHT - 2;
    const [pale, solid, text] = [this.ink("waiting"), this.ink("reached"), this.ink("text")];
    scale.sample(lane, this.trace.end, (span, left, next) => {
      if (span.until < scale.from) return;
      const right = clamp(
        Math.floor(scale.x(span.until)),
        left + 2,
        Math.max(left + 2, scale.width),
      );
      context.fillStyle = pale;
      context.fillRect(left, y, right - left, height);
      context.fillStyle = solid;
      const from = Math.max(span.at, scale.from);
      const part = new Scale(from, Math.min(span.until, scale.at(right)) - from, right - left);
      if (part.span > 0 && right - left > 2) {
        part.sample(agent.visits, this.trace.end, ({ state }, start, stop) => {
          if (serves(state, span.event.name))
            context.fillRect(left + start, y, stop - start, height);
        });
      }
      if (span.end?.detail === "done") context.fillRect(right - 2, y, 2, height);
      const width = next - left > 20 ? context.measureText(visible(span.event.name)).width + 8 : 0;
      const beside = right - left < width && next - right >= width;
      drawLabel(context, span.event.name, beside ? right : left, next, y + height / 2, text);
    });
  }
}
