// The graph around one state: the ways in on the left, the ways out on the right. A hub can have
// a hundred of each, so those that matter now get arrows and the rest are listed beneath.

const NODE_PITCH = 44; // about as high as a neighbour and its words are
const ANY_STATE = { name: "any state", colour: "var(--line)" };

// One entry for each neighbour, the most telling first. `side` is the end of a way that is not here.
function rankNeighbours(machine, side, declared, travels, last, wanted) {
  const found = new Map();
  const entry = (state) => {
    if (!found.has(state)) found.set(state, { state, texts: new Map(), times: 0, declared: false });
    return found.get(state);
  };
  for (const way of travels) {
    // A reload may have taken the state away.
    const state = machine.states.get(way[side]) ?? { name: way[side], colour: "var(--line)" };
    const each = entry(state);
    each.texts.set(way.text, (each.texts.get(way.text) ?? 0) + way.times);
    each.times += way.times;
    each.taken ||= way.key === last?.key;
    each.declared ||= way.isDeclared;
  }
  for (const { state, text } of declared) {
    const each = Object.assign(entry(state), { declared: true });
    if (text && !each.texts.has(text)) each.texts.set(text, 0);
  }
  for (const each of found.values()) {
    const reason = wanted.find(({ to }) => to === each.state.name);
    if (reason?.name !== undefined && !each.texts.size) each.texts.set(causeOf(reason), 0);
    each.rank =
      (each.taken ? 8 : 0) + (reason ? 4 : 0) + (each.times ? 2 : 0) + (each.texts.size ? 1 : 0);
  }
  return [...found.values()].sort((a, b) => b.rank - a.rank || b.times - a.times);
}

// A way in that a parent or the machine declares is drawn once: from where the agent took it, with
// a note of who declares it, or else from its holder.
function entrancesOf(state, travels) {
  const declared = waysInto(state);
  const isSame = (way, { holder, text, rule, item }) =>
    (rule || item) &&
    way.text === text &&
    way.holder === (holder === state.machine ? undefined : holder.name);
  const noted = (way) => {
    if (way.holder === way.from || !declared.some((each) => isSame(way, each))) return way;
    const place = way.holder === undefined ? "any state" : `anywhere in ${way.holder}`;
    return { ...way, text: `${way.text} (from ${place})` };
  };
  return {
    taken: travels.map(noted),
    untaken: declared
      .filter((each) => !travels.some((way) => isSame(way, each)))
      .map(({ holder, text }) => ({ state: holder === state.machine ? ANY_STATE : holder, text })),
  };
}

function timelineNotes({ cues = [], windows = [] }) {
  const spans = windows.map(
    ({ tag, from = 0, to }) => `${tag} from ${from}${to === undefined ? "" : ` to ${to}`} s`,
  );
  if (!cues.length) return spans;
  return [`${cues.length > 1 ? "cues" : "cue"} at ${cues.join(", ")} s`, ...spans];
}

function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// Where room is short, the steps farthest from the current one go, so that the rest can be read.
function trimTrail(trail) {
  while (trail.children.length > 1 && trail.scrollWidth > trail.clientWidth) {
    const parts = [...trail.children];
    const isPastLonger = parts.indexOf(trail.querySelector(".current")) > (parts.length - 1) / 2;
    for (const part of isPastLonger ? parts.slice(0, 2) : parts.slice(-2)) part.remove();
  }
}

class Graph {
  constructor(actions) {
    this.actions = actions;
  }

  render(track, at, focus) {
    const index = indexAt(track.visits, at);
    const [visit, next] = [track.visits[index], track.visits[index + 1]];
    const state = (focus && visit?.state?.machine.states.get(focus.name)) ?? focus ?? visit?.state;
    const current = state === visit?.state;
    fill(byId("trail"), state && (current ? this.trail(track, index) : this.detour(track, state)));
    if (state && current) trimTrail(byId("trail").firstChild);
    if (byId("around").hidden) return;
    if (!state) return void [fill(byId("diagram")), fill(byId("more"))];
    const decision = itemAt(track.whys, at);
    const wanted = current && decision?.kind === "stay" ? decision.why.candidates : [];
    const travels = travelsOf(track);
    const [came, goes] = [visit, next].map(
      (each) => current && each?.from && travels.get(wayOf(each).key),
    );
    const through = (side) => [...travels.values()].filter((way) => way[side] === state.name);
    const { machine } = state;
    const { taken, untaken } = entrancesOf(state, through("to"));
    const ins = rankNeighbours(machine, "from", untaken, taken, came, []);
    const outs = rankNeighbours(
      machine,
      "to",
      waysOutOf(state, track.isLayer),
      through("from"),
      goes,
      wanted,
    );

    const room = Math.max(8, Math.floor(byId("around").clientHeight / NODE_PITCH));
    const rows = Math.max(ins.length, outs.length) <= room ? room : room - 4;
    this.diagram(state, current, ins.slice(0, rows), outs.slice(0, rows));
    fill(byId("more"), this.more("in", ins.slice(rows)), this.more("out", outs.slice(rows)));
  }

  trail(track, index) {
    const { visits } = track;
    // A reload that leaves the agent in its state is no step.
    const isStep = (i) =>
      visits[i].cause !== "reload" || visits[i].state.name !== visits[i - 1]?.state?.name;
    const stepsFrom = (start, direction, count) => {
      const found = [];
      for (let i = start; visits[i] && found.length < count; i += direction) {
        if (isStep(i)) found.push(visits[i]);
      }
      return found;
    };
    const [present, ...past] = stepsFrom(index, -1, 3);
    const steps = [...past.reverse(), present, ...stepsFrom(index + 1, 1, 2)].filter(
      (visit) => visit.state,
    );
    const links = steps.map((visit) => {
      const link = chip(visit.state, "button");
      link.classList.toggle("current", visit === present);
      link.title += `, ${this.actions.trace.ticks.when(visit.at)}`;
      link.onclick = () => this.actions.visit(visit);
      return link;
    });
    return element(
      "div.trail",
      links.flatMap((link, i) => [i > 0 && element("span.faint", "→"), link]),
    );
  }

  detour(track, state) {
    const back = element("button", "back to the current state");
    back.onclick = () => this.actions.focus(null);
    const visits = track.visits.filter((visit) => visit.state?.name === state.name);
    if (!visits.length) {
      return element("div.trail", back, element("span.faint", `${track.label} is never here`));
    }
    const seek = element("button", "go to a visit ▸");
    seek.onclick = () => this.actions.visit(nextOf(visits, null, this.actions.at, 1));
    return element("div.trail", back, seek);
  }

  link(state) {
    if (!state.machine) return element("span.chip.any", state.name);
    const link = chip(state, "button");
    const { host, track } = this.actions;
    link.onclick = () =>
      host.onBox
        ? host.onBox({ layer: track.name, state: state.name })
        : this.actions.focus(leafOf(state.machine, state.name));
    return link;
  }

  more(side, entries) {
    const states = entries.map((each) => each.state).sort((a, b) => (a.name < b.name ? -1 : 1));
    const heading = element("h3", `${counted(states.length, "more way")} ${side}`);
    return element(
      `div.${side}`,
      states.length > 0 && heading,
      states.map((each) => this.link(each)),
    );
  }

  // The browser wraps the words and places the boxes. The arrows then join them where they are.
  diagram(state, current, ins, outs) {
    const diagram = byId("diagram");
    const column = (side, entries) =>
      element(
        `div.${side}s`,
        entries.map((each) => this.node(each, side)),
      );
    fill(
      diagram,
      this.centre(state, current),
      column("in", ins),
      column("out", outs),
      svgElement("svg", {}),
    );
    const [centre, left, right, svg] = diagram.children;
    const origin = diagram.getBoundingClientRect();
    const boxOf = (each) => {
      const { x, y, width, height } = each.getBoundingClientRect();
      return { left: x - origin.x, right: x + width - origin.x, y: y + height / 2 - origin.y };
    };
    const middle = boxOf(centre);
    const arrows = (entries, nodes) =>
      entries.map((entry, index) => {
        const end = boxOf(nodes.children[index].firstChild);
        const hub =
          middle.y + (index - (entries.length - 1) / 2) * Math.min(8, 44 / entries.length);
        if (nodes === left) return this.arrow(entry, end.right + 3, end.y, middle.left - 3, hub);
        return this.arrow(entry, middle.right + 3, hub, end.left - 3, end.y);
      });
    fill(svg, arrows(ins, left), arrows(outs, right));
  }

  centre(state, current) {
    const path = ancestorsOf(state)
      .map((each) => each.name)
      .join(" › ");
    const place = state.file && `${state.file.split(/[\\/]/).pop()}:${state.line ?? ""}`;
    const centre = element(
      current ? "div.centre.current" : "div.centre",
      path && element("small", `${path} ›`),
      element("b", wrappable(state.name)),
      state.tags &&
        element(
          "small.tags",
          state.tags.map((tag) => element("span", tag)),
        ),
      state.final && element("small", "final"),
      state.priority && element("small", `priority ${state.priority}`),
      timelineNotes(state).map((note) => element("small.timed", note)),
      place && element("small.place", place),
    );
    centre.style.background = state.colour;
    centre.title = visible(
      [state.name, state.file, ...(state.tags ?? [])].filter(Boolean).join(" · "),
    );
    return centre;
  }

  node({ state, texts, times }, side) {
    const lines = [...texts].map(([text, count]) =>
      element("small", times > 1 && count > 0 && `${grouped(count)}× `, text),
    );
    return element(`div.node.${side}`, this.link(state), lines);
  }

  arrow({ taken, times, declared }, x1, y1, x2, y2) {
    const kind = taken ? "taken" : times ? "travelled" : "unused";
    const group = svgElement("g", { class: declared ? kind : `${kind} undeclared` });
    const [middle, neck] = [(x1 + x2) / 2, x2 - 7];
    group.append(
      svgElement("path", { d: `M${x1} ${y1}C${middle} ${y1} ${middle - 7} ${y2} ${neck} ${y2}` }),
      svgElement("polygon", { points: `${x2},${y2} ${neck},${y2 - 3.5} ${neck},${y2 + 3.5}` }),
    );
    return group;
  }
}
