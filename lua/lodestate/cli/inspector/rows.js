// Paints one row of the timeline: flags, states, requests, and values over time.

const STATE_HEIGHT = 22;
const LANE_HEIGHT = 16;
const ROW_PADDING = 7;
const BARE_ROW_HEIGHT = STATE_HEIGHT + 2 * ROW_PADDING;

// Stripes tell a refused request from the others without the help of colour.
function stripes(context, paper, ink) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const pen = tile.getContext("2d");
  pen.fillStyle = paper;
  pen.fillRect(0, 0, 6, 6);
  pen.fillStyle = ink;
  for (let i = 0; i < 6; i++) pen.fillRect(i, 5 - i, 1, 1);
  return context.createPattern(tile, "repeat");
}

class RowPainter {
  constructor(context, scale, trace, ink) {
    Object.assign(this, { context, scale, trace });
    const names = "paper text line accent chosen waiting reached bad warn refused stripe".split(
      " ",
    );
    this.inks = Object.fromEntries(names.map((name) => [name, ink(name)]));
    this.stripes = stripes(context, this.inks.refused, this.inks.stripe);
  }

  box(style, left, top, width, height) {
    this.context.fillStyle = style;
    this.context.fillRect(left, top, width, height);
  }

  paint({ track, height, lanes, series }, top, isChosen) {
    const { scale, inks } = this;
    this.box(isChosen ? inks.chosen : inks.paper, 0, top, scale.width, height);
    this.box(inks.line, 0, top + height - 1, scale.width, 1);
    this.paintStates(track, top + ROW_PADDING);
    this.paintMarks(track, top);
    const laneTop = (index) => top + ROW_PADDING + STATE_HEIGHT + index * LANE_HEIGHT + 2;
    for (const [i, lane] of lanes.entries()) this.paintRequests(track, lane, laneTop(i));
    for (const [i, each] of series.entries()) this.paintSeries(each, laneTop(lanes.length + i));
    scale.sample(this.trace.ticks.jumps, this.trace.end, ({ at }, left) => {
      if (at >= scale.from) this.box(inks.warn, left, top, 1, height);
    });
  }

  paintStates(track, y) {
    this.scale.sample(track.visits, this.trace.end, ({ state }, left, right) => {
      if (!state) return;
      this.box(state.colour, left, y, right - left - (right - left > 3 ? 1 : 0), STATE_HEIGHT);
      drawLabel(this.context, state.name, left, right, y + STATE_HEIGHT / 2, "#17202b");
    });
  }

  paintMarks(track, top) {
    const { scale, inks } = this;
    scale.sample(track.marks, this.trace.end, ({ at, kind }, left) => {
      const [ink, height] = kind === "cue" ? [inks.accent, 9] : [inks.text, 5];
      if (at >= scale.from) this.box(ink, left - 1, top + 2, 3, height);
    });
    scale.sample(track.faults, this.trace.end, (fault, left) => {
      if (fault.at >= scale.from && !isExcusedByDeath(fault))
        this.box(inks.bad, left - 3, top + 1, 7, 6);
    });
  }

  paintRequests(track, lane, y) {
    const { context, scale, inks, trace } = this;
    const height = LANE_HEIGHT - 2;
    scale.sample(lane, trace.end, (span, left, next) => {
      const until = span.end?.at ?? trace.end;
      if (until < scale.from) return;
      const { name } = span.event;
      const right = clamp(Math.floor(scale.x(until)), left + 2, Math.max(left + 2, scale.width));
      this.box(span.neverHadRoute ? this.stripes : inks.waiting, left, y, right - left, height);
      const from = Math.max(span.at, scale.from);
      const part = new Scale(from, Math.min(until, scale.at(right)) - from, right - left);
      if (part.span > 0 && right - left > 2) {
        part.sample(span.verdicts, trace.end, ({ verdict }, start, stop) => {
          if (REFUSALS.has(verdict)) this.box(this.stripes, left + start, y, stop - start, height);
        });
        part.sample(track.visits, trace.end, ({ state }, start, stop) => {
          if (serves(state, name)) this.box(inks.reached, left + start, y, stop - start, height);
        });
      }
      if (span.end?.how === "done") this.box(inks.reached, right - 2, y, 2, height);
      const width = next - left > 20 ? context.measureText(visible(name)).width + 8 : 0;
      const beside = right - left < width && next - right >= width;
      drawLabel(context, name, beside ? right : left, next, y + height / 2, inks.text);
    });
  }

  // A number is a bar as high as its value, and anything else is a bar while it is true.
  paintSeries({ items, low, high }, y) {
    const { context, inks } = this;
    const full = LANE_HEIGHT - 2;
    this.scale.sample(items, this.trace.end, ({ value, kind, how }, left, right) => {
      if (typeof value === "boolean") {
        // A trigger that is set and used at one position has no width of its own.
        const width = value ? right - left : kind === "trigger" && how !== "set" ? 2 : 0;
        this.box(inks.reached, left, y, width, full);
        return;
      }
      const share = typeof value === "number" ? (value - low) / (high - low || 1) : 0;
      const height = 1 + share * (full - 1);
      this.box(inks.waiting, left, y + full - height, right - left, height);
      this.box(inks.reached, left, y + full - height, right - left, 1);
      drawLabel(context, value, left, right, y + full / 2, inks.text);
    });
  }
}
