// @ts-check
// The ways between states: those that a machine declares, and those that an agent took.

/**
 * @typedef {{ message: string, to?: string, function?: boolean, table?: boolean,
 *   when?: string | boolean, unless?: string[], force?: boolean }} OnItem
 * @typedef {{ rules?: any[], on?: OnItem[], transit?: string, seconds?: number | string, to?: string[] }} Holder
 * @typedef {Holder & { name: string, number: number, states: Map<string, State>,
 *   entrances?: Map<State, Declared[]> }} Machine
 * @typedef {Holder & { name: string, machine: Machine, parent?: string, start?: string,
 *   final?: boolean, file?: string, line?: number }} State
 * @typedef {{ state: State, target: State, holder: Machine | State, text?: string, rule?: any,
 *   item?: OnItem }} Declared `state` is the leaf to which `target` leads.
 * @typedef {{ key: string, machine: number, from: string, to: string, cause: string, name?: string, holder?: string,
 *   number?: number, rule?: any, text: string, isDeclared: boolean, times: number }} Way
 */

/** @param {Machine} machine @param {string} name @returns {State} */
function leafOf(machine, name) {
  const state = /** @type {State} */ (machine.states.get(name));
  return state.start === undefined ? state : leafOf(machine, state.start);
}

/** @param {State} state @returns {State[]} the outermost first */
function ancestorsOf(state) {
  const parent = state.parent !== undefined && state.machine.states.get(state.parent);
  return parent ? [...ancestorsOf(parent), parent] : [];
}

/** In the order in which they are offered a message. @param {State} state */
const holdersOf = (state) => [state, ...ancestorsOf(state).reverse(), state.machine];

/** The end of an agent's machine, such as death. @param {State} state @param {boolean} isLayer */
const isEnd = (state, isLayer) => !isLayer && Boolean((ancestorsOf(state)[0] ?? state).final);

/** @param {OnItem} item */
const takesAlways = (item) =>
  !item.function && (!item.table || (item.to === undefined && !guardText(item)));

/**
 * "message hit if hp < 5", with the guards of the items that are tried before it.
 * @param {OnItem} item
 * @param {OnItem[]} items of the same holder
 */
function itemText(item, items) {
  const before = items
    .slice(0, items.indexOf(item))
    .filter(({ message }) => message === item.message);
  const guards = before.map(guardText).filter(Boolean);
  const own = guardText(item).replace(/^(?!unless |$)/, "if ");
  const head = `message ${item.message} ${own}`.trim();
  return guards.length ? `${head}, but not if ${guards.join("; or if ")}` : head;
}

/** @param {Machine} machine @param {Machine | State} holder @returns {Declared[]} */
function declaredWays(machine, holder) {
  const { transit, seconds: length, rules = [], on = [], to = [] } = holder;
  /** @type {(name: string, more: Partial<Declared>) => Declared} */
  const way = (name, more) => ({
    state: leafOf(machine, name),
    target: /** @type {State} */ (machine.states.get(name)),
    holder,
    ...more,
  });
  // The arrow ends at a leaf, so the words name a parent that the definition aims at.
  const isToParent = transit !== undefined && leafOf(machine, transit).name !== transit;
  const transitText = isToParent ? `transit to ${transit}` : "transit";
  return [
    ...(transit === undefined
      ? []
      : [way(transit, { text: length ? `${transitText}, ${length} s` : transitText })]),
    ...rules.map((rule) => way(rule.to, { text: ruleText(rule), rule })),
    ...on.flatMap((item) =>
      item.to === undefined ? [] : way(item.to, { text: itemText(item, on), item }),
    ),
    ...to.map((name) => way(name, {})),
  ];
}

/** @param {State} state @returns {Declared[]} */
function waysInto(state) {
  const { machine } = state;
  if (!machine.entrances) {
    machine.entrances = new Map([...machine.states.values()].map((each) => [each, []]));
    for (const holder of [machine, ...machine.states.values()]) {
      for (const way of declaredWays(machine, holder)) machine.entrances.get(way.state)?.push(way);
    }
  }
  return machine.entrances.get(state) ?? [];
}

/** Leaves out what can never move an agent from here. @param {State} state @param {boolean} isLayer */
function waysOutOf(state, isLayer) {
  const holders = holdersOf(state);
  const items = holders.flatMap(({ on }) => on ?? []);
  /** @param {OnItem} item */
  const isHidden = (item) =>
    items
      .slice(0, items.indexOf(item))
      .some((each) => each.message === item.message && takesAlways(each));
  /** @param {Declared} way */
  const isOff = ({ holder, target, rule, item }) =>
    (holder === state.machine && isEnd(state, isLayer) && !item?.force) ||
    (rule && !rule.restart && holder !== state && holders.includes(target)) ||
    (item && isHidden(item));
  return holders
    .flatMap((holder) => declaredWays(state.machine, holder))
    .filter((way) => !isOff(way));
}

/** @param {any} visit a move @returns {Way} */
function wayOf(visit) {
  const { from, state, cause, name, why, taker } = visit;
  const winner =
    cause === "rule" && why.candidates.find((/** @type {any} */ each) => each.verdict === "moves");
  const [holder, number] = winner ? [winner.state, winner.rule] : [taker?.holder, taker?.number];
  const key = JSON.stringify([
    from.name,
    state.name,
    cause,
    name,
    holder,
    number,
    state.machine.number,
  ]);
  state.machine.ways ??= new Map();
  if (!state.machine.ways.has(key)) {
    const way = {
      key,
      from: from.name,
      to: state.name,
      cause,
      name,
      holder,
      number,
      machine: state.machine.number,
    };
    state.machine.ways.set(key, explainWay(way, from, state));
  }
  return state.machine.ways.get(key);
}

/**
 * Finds what declares a move.
 * @param {Omit<Way, "text" | "isDeclared" | "times">} way
 * @param {State} from
 * @param {State} to
 * @returns {Way}
 */
function explainWay(way, from, to) {
  const { cause, name, holder, number } = way;
  const entered = [to, ...ancestorsOf(to)];
  /** @param {Declared} each */
  const numberOf = ({ holder: { rules, on = [] }, rule, item }) =>
    1 + ((rule ? rules : on.filter(({ message }) => message === name))?.indexOf(rule ?? item) ?? 0);
  /** @param {Declared} each */
  const holderOf = (each) => (each.holder === from.machine ? undefined : each.holder.name);
  /** @type {Record<string, (each: Declared) => unknown>} */
  const tests = {
    rule: ({ rule }) => rule,
    message: ({ item }) => item?.message === name,
    transit: ({ text, rule, item }) => text && !rule && !item,
    request: ({ text }) => !text,
  };
  const declared = holdersOf(from)
    .flatMap((each) => declaredWays(from.machine, each))
    .filter((each) => entered.includes(each.target) && tests[cause]?.(each))
    .find(
      (each) => number === undefined || (holderOf(each) === holder && numberOf(each) === number),
    );
  const found = declared &&
    (declared.rule || declared.item) && { holder: holderOf(declared), number: numberOf(declared) };
  const text = declared?.text ?? (name == null ? cause : `${cause} ${name}`);
  return { ...way, ...found, rule: declared?.rule, text, isDeclared: Boolean(declared), times: 0 };
}

/** How often an agent or a layer took each way. @param {any} track @returns {Map<string, Way>} */
function travelsOf(track) {
  track.travels ??= { ways: new Map(), counted: 0 };
  const { ways } = track.travels;
  for (const visit of track.visits.slice(track.travels.counted)) {
    if (!visit.from) continue;
    const way = wayOf(visit);
    if (!ways.has(way.key)) ways.set(way.key, { ...way });
    ways.get(way.key).times++;
  }
  track.travels.counted = track.visits.length;
  return ways;
}
