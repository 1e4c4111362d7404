// The graph around one state: the ways in on the left, the ways out on the right. A hub can have
// a hundred of each, so those that matter now get arrows and the rest are listed beneath.

const NODE_PITCH = 38;
const ANY_STATE = { name: "any state", colour: "var(--line)" };

function leafOf(machine, name) {
  let state = machine.states.get(name);
  while (state?.start !== undefined) state = machine.states.get(state.start);
  return state;
}

function ancestorsOf(state) {
  const parent = state.machine.states.get(state.parent);
  return parent ? [...ancestorsOf(parent), parent] : [];
}

// The edges that a state declares, or the machine for any state.
function declaredEdges(machine, source) {
  const transit = source.seconds ? `transit, ${source.seconds} s` : "transit";
  const edges = [
    ...(source.transit === undefined ? [] : [[source.transit, transit]]),
    ...(source.rules ?? []).map((rule) => [rule.to, ruleText(rule)]),
    ...(source.on ?? []).map((entry) => [entry.to, `message ${entry.message}`]),
    ...(source.to ?? []).map((name) => [name, null]),
  ];
  return edges
    .map(([name, text]) => ({ state: leafOf(machine, name), target: machine.states.get(name), text }))
    .filter((e) => e.state);
}

function edgesInto(state) {
  const machine = state.machine;
  if (!machine.entrances) {
    machine.entrances = new Map([...machine.states.values()].map((each) => [each, []]));
    for (const source of [machine, ...machine.states.values()]) {
      for (const { state: target, text } of declaredEdges(machine, source)) {
        machine.entrances
          .get(target)
          .push({ state: source === machine ? ANY_STATE : source, text });
      }
    }
  }
  return machine.entrances.get(state);
}

function edgesOutOf(state) {
  const sources = [state, ...ancestorsOf(state), state.machine];
  return sources
    .flatMap((source) => declaredEdges(state.machine, source).map((edge) => ({ ...edge, source })))
    .filter((edge) => edge.state !== state || edge.source === state);
}

// The edges behind a move that the agent made. They can belong to an outer state, or lead to one.
function edgesBetween(from, to) {
  const { machine } = from;
  const targets = [to, ...ancestorsOf(to)];
  return [from, ...ancestorsOf(from), machine]
    .flatMap((source) => declaredEdges(machine, source))
    .filter(({ state, target }) => state === to || targets.includes(target));
}

// The graph's own labels tell of rules and transits, but not of these.
const isAsked = (visit) => visit.cause !== "rule" && visit.cause !== "transit";

// How often the agent went from and to each state. Handlers' changes show nowhere else.
function travelsOf(track) {
  track.travels ??= { from: new Map(), to: new Map(), counted: 0 };
  const { travels } = track;
  const count = (table, state, other, visit) => {
    if (!table.has(state)) table.set(state, new Map());
    const travel = table.get(state).get(other) ?? { times: 0, causes: new Set() };
    travel.times++;
    if (isAsked(visit)) travel.causes.add(causeOf(visit));
    table.get(state).set(other, travel);
  };
  for (const visit of track.visits.slice(travels.counted).filter((each) => each.from)) {
    count(travels.from, visit.from, visit.state, visit);
    count(travels.to, visit.state, visit.from, visit);
  }
  travels.counted = track.visits.length;
  return travels;
}

// One entry for each neighbour, the most telling first.
function rankNeighbours(edges, travels, taken, wanted, edgesWith) {
  const found = new Map();
  const entry = (state) => {
    if (!found.has(state)) found.set(state, { state, texts: [], times: 0, declared: false });
    return found.get(state);
  };
  for (const { state, text } of edges) {
    entry(state).declared = true;
    if (text) entry(state).texts.push(text);
  }
  for (const [state, { times, causes }] of travels ?? []) {
    const each = Object.assign(entry(state), { times, taken: state === taken?.state });
    const first = each.taken && isAsked(taken.visit) ? [causeOf(taken.visit)] : [];
    const behind = edgesWith(state);
    const texts = behind.map(({ text }) => text).filter(Boolean);
    each.declared ||= behind.length > 0;
    each.texts = [...new Set([...first, ...each.texts, ...texts, ...causes])];
  }
  for (const each of found.values()) {
    each.wanted = wanted.find((reason) => reason.to === each.state.name);
    if (each.wanted?.name !== undefined && !each.texts.length)
      each.texts.push(causeOf(each.wanted));
    each.rank =
      (each.taken ? 8 : 0) +
      (each.wanted ? 4 : 0) +
      (each.times ? 2 : 0) +
      (each.texts.length ? 1 : 0);
  }
  return [...found.values()].sort((a, b) => b.rank - a.rank || b.times - a.times);
}

function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

class Graph {
  constructor(actions) {
    this.actions = actions;
  }

  render(track, at, focus) {
    const panel = byId("graph");
    const index = indexAt(track.visits, at);
    const [visit, next] = [track.visits[index], track.visits[index + 1]];
    const state = focus ?? visit?.state;
    if (!state) return fill(panel);
    const current = state === visit?.state;
    const decision = itemAt(track.whys, at);
    const wanted = current && decision?.kind === "stay" ? decision.why.candidates : [];
    const { from, to } = travelsOf(track);
    const came = current && { state: visit.from, visit };
    const goes = current && next?.from && { state: next.state, visit: next };
    const ins = rankNeighbours(edgesInto(state), to.get(state), came, [], (other) => edgesBetween(other, state));
    const outs = rankNeighbours(edgesOutOf(state), from.get(state), goes, wanted, (other) => edgesBetween(state, other));

    const most = Math.max(ins.length, outs.length);
    const room = Math.max(3, Math.floor((panel.clientHeight - 90) / NODE_PITCH));
    const rows = most <= room ? Math.max(most, 3) : Math.max(3, room - 3);
    const pitch = most <= room ? Math.min(56, (room * NODE_PITCH) / rows) : NODE_PITCH;
    const width = panel.clientWidth - 28;
    fill(
      panel,
      current ? this.trail(track, index) : this.detour(track, state),
      this.diagram(state, current, ins.slice(0, rows), outs.slice(0, rows), { rows, pitch, width }),
      element("div.more", this.more("in", ins.slice(rows)), this.more("out", outs.slice(rows))),
    );
  }

  trail(track, index) {
    const first = Math.max(0, index - 2);
    const steps = track.visits.slice(first, index + 3).filter((visit) => visit.state);
    const links = steps.map((visit) => {
      const link = chip(visit.state, "button");
      link.classList.toggle("current", visit === track.visits[index]);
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
    if (!track.visits.some((visit) => visit.state === state)) {
      return element("div.trail", back, element("span.faint", `${track.label} is never here`));
    }
    const seek = element("button", "go to a visit ▸");
    const visits = track.visits.filter((visit) => visit.state === state);
    seek.onclick = () => this.actions.visit(nextOf(visits, null, this.actions.at, 1));
    return element("div.trail", back, seek);
  }

  link(state) {
    if (state === ANY_STATE) return element("span.chip.any", state.name);
    const link = chip(state, "button");
    link.onclick = () => this.actions.focus(leafOf(state.machine, state.name));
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

  diagram(state, current, ins, outs, { rows, pitch, width }) {
    const height = rows * pitch;
    const svg = svgElement("svg", { width, height });
    const diagram = element("div.diagram", svg, this.centre(state, current));
    diagram.style.height = `${height}px`;
    for (const [side, entries] of [
      ["in", ins],
      ["out", outs],
    ]) {
      entries.forEach((entry, index) => {
        const offset = index - (entries.length - 1) / 2;
        const y = height / 2 + offset * pitch;
        const hub = height / 2 - 6 + offset * Math.min(8, 44 / entries.length);
        if (side === "in") svg.append(this.arrow(entry, width * 0.28, y - 6, width * 0.36, hub));
        else svg.append(this.arrow(entry, width * 0.64, hub, width * 0.72, y - 6));
        diagram.append(this.node(entry, side, y));
      });
    }
    return diagram;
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
      place && element("small.place", place),
    );
    centre.style.background = state.colour;
    centre.title = visible(
      [state.name, state.file, ...(state.tags ?? [])].filter(Boolean).join(" · "),
    );
    return centre;
  }

  node({ state, texts, times }, side, y) {
    const text = (times > 1 ? `${grouped(times)}× ` : "") + texts.join(" | ");
    const node = element(`div.node.${side}`, this.link(state), element("small", text));
    node.title = visible(text);
    node.style.top = `${y - 16}px`;
    return node;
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
