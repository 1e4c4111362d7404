// Drawing on a canvas. It costs by the pixel, however long the trace is.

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
