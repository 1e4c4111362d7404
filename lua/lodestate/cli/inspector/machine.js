// @ts-check
// The whole machine, as Graphviz has laid it out, with the active states and the ways taken lit.

/**
 * inspect/pictures.lua makes these. `layouts` are SVG, and the one that can be shown largest is used.
 * @typedef {{ id: string, layer?: string, machine?: string, state: string }} PictureBox
 * @typedef {{ kind: string, layer?: string, from: string[], to?: string, message?: string,
 *   number?: number, isTwoWay?: boolean }} PictureLine
 * @typedef {{ layouts?: string[], boxes?: PictureBox[], lines?: PictureLine[], note?: string }} Picture
 * @typedef {{ width: number, height: number, shapes: Element }} Layout
 */

const SHAPES = new Set(["g", "path", "polygon", "polyline", "ellipse", "text"]);
const SHAPE_ATTRIBUTES =
  /^(transform|d|points|[cr]?[xy]|fill(-opacity)?|stroke(-\w+)?|font-\w+|text-anchor)$/;
const [LEAST_SCALE, LARGEST_FIT, LARGEST_SCALE] = [0.01, 1.45, 5];
const MOST_TAB_STOPS = 40;

/** In the dark, a colour keeps its hue and takes the opposite lightness. @param {string} colour */
const themed = (colour) => `light-dark(${colour}, oklch(from ${colour} calc(1.25 - l * 0.97) c h))`;

/** Lua writes an empty list as an object. @type {<T>(list: T[] | undefined) => T[]} */
const asList = (list) => (Array.isArray(list) ? list : []);

/** Only plain shapes are copied, so a picture can bring no link or script. @param {Element} original */
function copyShapes(original) {
  /** @type {SVGElement} */
  const copy = /** @type {any} */ (svgElement(original.localName, {}));
  for (const { name, value } of original.attributes) {
    if (SHAPE_ATTRIBUTES.test(name) && !/url/i.test(value)) copy.setAttribute(name, value);
  }
  for (const paint of original.localName === "g" ? [] : ["fill", "stroke"]) {
    const colour = copy.getAttribute(paint) ?? (paint === "fill" ? "#17202b" : "none");
    if (/^#?\w+$/.test(colour) && colour !== "none") copy.style.setProperty(paint, themed(colour));
  }
  if (original.localName === "text") copy.textContent = original.textContent;
  if (original.localName === "g") {
    copy.dataset.kind = original.getAttribute("class") ?? "";
    const title = original.querySelector("title")?.textContent ?? "";
    copy.dataset.id =
      copy.dataset.kind === "edge"
        ? original.id.replace(/.*edge/, "")
        : title.replace("cluster_", "");
  }
  for (const child of original.children)
    if (SHAPES.has(child.localName)) copy.append(copyShapes(child));
  return copy;
}

/** @param {string} svg @returns {Layout[]} one, or none if it cannot be read */
function readLayout(svg) {
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  const [, , width, height] = (root.getAttribute("viewBox") ?? "").split(" ").map(Number);
  const shapes = root.querySelector("g");
  shapes?.querySelector(":scope > polygon")?.remove(); // the white paper
  return shapes && width > 0 && height > 0 ? [{ width, height, shapes }] : [];
}

/** Whether a line of the picture stands for a move. @param {PictureLine} line @param {Way} way */
function standsFor({ kind, from: list, to, message, number, isTwoWay }, way) {
  const from = asList(list);
  if (!way.isDeclared) return kind === "change" && from[0] === way.from && to === way.to;
  if (kind === "rule" || kind === "message") {
    const isSameList =
      kind === way.cause && from[0] === way.holder && (kind === "rule" || message === way.name);
    return isSameList && number === way.number;
  }
  if (kind === "transit" && way.cause === "transit") return from[0] === way.from;
  const isForward = from.includes(way.from) && to === way.to;
  const isBackward = isTwoWay && from[0] === way.to && to === way.from;
  return (
    way.cause === "request" && (kind === "edge" || kind === "transit") && (isForward || isBackward)
  );
}

class MachineView {
  /** @type {SVGSVGElement} */
  pane = /** @type {any} */ (byId("picture"));
  /** @type {Picture | undefined} */
  picture;
  /** @type {Layout[]} */
  layouts = [];
  /** @type {Layout | undefined} */
  layout;
  /** @type {Map<Element, PictureBox>} */
  boxes = new Map();
  /** @type {Map<Element, PictureLine>} */
  lines = new Map();
  /** What the classes of the shapes were last set for. */
  lit = "";
  camera = { x: 0, y: 0, scale: 1, isFitted: true };

  /** @param {any} actions the inspector */
  constructor(actions) {
    this.actions = actions;
    this.listenToPointer();
    this.listenToKeys();
    new ResizeObserver(() => this.camera.isFitted && this.fit()).observe(this.pane);
  }

  /** @param {any} track @param {number} at */
  render(track, at) {
    /** @type {Picture | undefined} */
    const picture = this.actions.host.pictureOf(track, at);
    const isOld = picture?.layouts && this.actions.trace.format < 3;
    const lacks = "A trace of this format has no start, cues, windows or guards of messages.";
    fill(byId("picture-note"), picture?.note ?? (isOld && lacks));
    if (picture !== this.picture) {
      // Another machine gets a new camera, but another version of the same one does not.
      if (picture?.boxes?.[0]?.machine !== this.picture?.boxes?.[0]?.machine)
        this.camera.isFitted = true;
      this.picture = picture;
      this.layouts = asList(picture?.layouts).flatMap(readLayout);
      this.draw();
    }
    this.light();
  }

  /** @param {Layout} layout */
  scaleFor({ width, height }) {
    const { clientWidth, clientHeight } = this.pane;
    return clamp(
      Math.min((clientWidth - 8) / width, (clientHeight - 8) / height),
      LEAST_SCALE,
      LARGEST_FIT,
    );
  }

  /** The first layout, unless the second can be shown clearly larger. */
  bestLayout() {
    const [first, second] = this.layouts;
    return second && this.scaleFor(second) > 1.15 * this.scaleFor(first) ? second : first;
  }

  draw() {
    this.layout = this.bestLayout();
    const shapes = this.layout && copyShapes(this.layout.shapes);
    const boxes = new Map(asList(this.picture?.boxes).map((box) => [box.id, box]));
    [this.boxes, this.lines, this.lit] = [new Map(), new Map(), ""];
    for (const group of shapes?.querySelectorAll("g") ?? []) {
      const { kind, id = "" } = group.dataset;
      const [box, line] = [boxes.get(id), kind === "edge" && this.picture?.lines?.[Number(id) - 1]];
      if (line && line.to !== undefined) this.lines.set(group, line);
      if (!box) continue;
      this.boxes.set(group, box);
      group.classList.add("state");
      group.setAttribute("role", "button");
      group.setAttribute(
        "aria-label",
        visible(box.layer ? `${box.layer}.${box.state}` : box.state),
      );
      if (boxes.size <= MOST_TAB_STOPS) group.setAttribute("tabindex", "0");
    }
    byId("sheet")?.replaceChildren(shapes ?? "");
    if (this.camera.isFitted) this.fit();
  }

  /** The agent and its layers, or only the chosen one if a layer has a picture of its own. */
  tracks() {
    const { track, trace } = this.actions;
    if (trace.format < 3) return [{ track, layer: undefined }];
    return [track.agent, ...track.agent.layers].map((each) => ({ track: each, layer: each.name }));
  }

  light() {
    const { at } = this.actions;
    const shown = this.tracks().map(({ track, layer }) => {
      const visit = itemAt(track.visits, at);
      const active = visit?.state ? [...ancestorsOf(visit.state), visit.state] : [];
      return {
        layer,
        active,
        last: visit?.from && wayOf(visit),
        ways: [...travelsOf(track).values()],
      };
    });
    const lit = JSON.stringify([
      this.actions.track.id,
      shown.map(({ active, last, ways }) => [active.at(-1)?.name, last?.key, ways.length]),
    ]);
    if (lit === this.lit) return;
    this.lit = lit;
    for (const [group, box] of this.boxes) {
      const { active = [] } = shown.find(({ layer }) => layer === box.layer) ?? {};
      const isActive = active.some(
        ({ name, machine }) => name === box.state && machine.name === (box.machine ?? "agent"),
      );
      group.classList.toggle("lit", isActive);
    }
    for (const [group, line] of this.lines) {
      const { last, ways = [] } = shown.find(({ layer }) => layer === line.layer) ?? {};
      const isTravelled = ways.some((way) => standsFor(line, way));
      group.setAttribute(
        "class",
        last && standsFor(line, last) ? "taken" : isTravelled ? "travelled" : "unused",
      );
    }
  }

  fit() {
    this.camera.isFitted = true;
    if (!this.layout) return;
    if (this.layout !== this.bestLayout()) {
      this.draw();
      this.light();
      return;
    }
    const scale = this.scaleFor(this.layout);
    const x = (this.pane.clientWidth - this.layout.width * scale) / 2;
    const y = (this.pane.clientHeight - this.layout.height * scale) / 2;
    this.aim({ x, y, scale, isFitted: true });
  }

  /** @param {MachineView["camera"]} camera */
  aim(camera) {
    this.camera = camera;
    byId("sheet")?.setAttribute(
      "transform",
      `translate(${camera.x} ${camera.y}) scale(${camera.scale})`,
    );
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    const { x, y, scale } = this.camera;
    this.aim({ x: x + right, y: y + down, scale, isFitted: false });
  }

  /** The point stays where it is. @param {number} factor */
  zoom(factor, left = this.pane.clientWidth / 2, top = this.pane.clientHeight / 2) {
    const { x, y, scale: old } = this.camera;
    const scale = clamp(old * factor, LEAST_SCALE, LARGEST_SCALE);
    const [across, down] = [((left - x) * scale) / old, ((top - y) * scale) / old];
    this.aim({ x: left - across, y: top - down, scale, isFitted: false });
  }

  /** A click on a state shows its neighbours, unless the host has another use for it. @param {any} target */
  choose(target) {
    const { actions } = this;
    const box = this.boxes.get(target.closest(".state"));
    if (!box) return;
    if (actions.host.onBox) return actions.host.onBox(box);
    const { track } = this.tracks().find(({ layer }) => layer === box.layer) ?? {};
    const machine = track && (itemAt(track.visits, actions.at)?.state?.machine ?? track.machine);
    if (!machine?.states.has(box.state)) return;
    actions.setWhole(false);
    actions.go(actions.at, track);
    actions.focus(leafOf(machine, box.state));
  }

  listenToPointer() {
    const { pane } = this;
    pane.onpointerdown = (down) => {
      if (down.button) return;
      let [last, isDrag] = [down, false];
      pane.setPointerCapture(down.pointerId);
      pane.onpointermove = (move) => {
        isDrag ||= Math.hypot(move.x - down.x, move.y - down.y) > 4;
        if (!isDrag) return;
        this.pan(move.x - last.x, move.y - last.y);
        last = move;
      };
      pane.onpointerup = () => isDrag || this.choose(down.target);
    };
    pane.onlostpointercapture = () => {
      pane.onpointermove = pane.onpointerup = null;
    };
    pane.onwheel = (event) => {
      const { left, top } = pane.getBoundingClientRect();
      event.preventDefault();
      this.zoom(
        2 ** (-clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -120, 120) / 400),
        event.x - left,
        event.y - top,
      );
    };
  }

  // While the picture has the focus, these keys are its own and not the timeline's.
  listenToKeys() {
    /** @type {Record<string, (event: Event) => void>} */
    const keys = {
      ArrowLeft: () => this.pan(40, 0),
      ArrowRight: () => this.pan(-40, 0),
      ArrowUp: () => this.pan(0, 40),
      ArrowDown: () => this.pan(0, -40),
      "+": () => this.zoom(1.3),
      "=": () => this.zoom(1.3),
      "-": () => this.zoom(1 / 1.3),
      0: () => this.fit(),
      Enter: ({ target }) => this.choose(target),
    };
    this.pane.onmousedown = (event) => event.preventDefault(); // Only Tab gives it the focus.
    this.pane.onkeydown = (event) => {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key](event);
    };
    for (const [id, key] of Object.entries({
      "picture-in": "+",
      "picture-out": "-",
      "picture-fit": "0",
    })) {
      byId(id)?.addEventListener("click", keys[key]);
    }
  }
}
