// Words, colours and elements. Names reach the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

// Control characters would vanish, and those of direction would reorder the words around them.
function visible(text) {
  return String(text).replace(/[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (control) =>
    control === "\n" ? "\\n" : `\\u{${control.charCodeAt(0).toString(16)}}`,
  );
}

// Children that are null, undefined or false are left out.
const nodesOf = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child !== false && child != null)
    .map((child) => (child instanceof Node ? child : new Text(visible(child))));

// element("td.faint", "text", child)
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const node of nodesOf(children)) made.append(node);
  return made;
}

// Gives a parent these children by changing only what differs, so a selection or the focus survives.
function fill(parent, ...children) {
  const [before, after] = [[...parent.childNodes], nodesOf(children)];
  after.forEach((node, index) => {
    const old = before[index];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (node instanceof Element) makeAlike(old, node);
    else if (old.data !== node.data) old.data = node.data;
  });
  for (const old of before.slice(after.length)) old.remove();
}

function makeAlike(old, model) {
  for (const name of old.getAttributeNames())
    if (!model.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  old.onclick = model.onclick;
  fill(old, [...model.childNodes]);
}

const grouped = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// The page counts time in the engine's own unit, so that both round a countdown alike.
const FLICKS_PER_SECOND = 705600000;
const flicksOf = (time) => Math.round(time * FLICKS_PER_SECOND);
const hundredths = (time) => (Math.round(time / (FLICKS_PER_SECOND / 100)) / 100).toFixed(2);
const seconds = (time) => `${hundredths(time)} s`;
const exactSeconds = (time) => `${Number((time / FLICKS_PER_SECOND).toFixed(4))} s`;

// The words of a reason or of a wait, with running times worked out for this much time in the state.
function wordsAt({ timed, text, waiting }, spent) {
  const fillIn = (piece) => {
    if (typeof piece === "string") return piece;
    const time = "since" in piece ? spent - flicksOf(piece.since) : flicksOf(piece.until) - spent;
    return hundredths(Math.max(0, time));
  };
  return timed?.map(fillIn).join("") ?? text ?? waiting ?? "";
}

const faint = (...children) => element("span.faint", ...children);
const bad = (...children) => element("span.bad", ...children);

// A long name may wrap after an underscore or a dot, and never inside a word.
const wrappable = (name) => name.split(/(?<=[_.])/).flatMap((word) => [word, element("wbr")]);

const verdictWords = (verdict) => verdict.replace("_", " ").replace("unasked", "not asked");

// Steps of the golden angle keep the colours of neighbouring states apart.
function colourOf(index) {
  return `hsl(${Math.round((205 + index * 137.508) % 360)} 64% ${index % 2 ? 77 : 84}%)`;
}

function chip(state, tag = "span") {
  const made = element(`${tag}.chip`, state.name);
  made.style.background = state.colour;
  made.title = visible(state.name);
  return made;
}

/** @param {{ when?: string | boolean, unless?: string[] }} guarded */
const guardText = ({ when, unless }) =>
  [when === true ? "when()" : when, unless && `unless ${unless.join(", ")}`]
    .filter(Boolean)
    .join(", ");

function ruleText({ when, after, steady, finished, at, weight, unless }) {
  const parts = [
    guardText({ when }),
    after && `after ${after} s`,
    steady && `for ${steady} s`,
    finished && "finished",
    at !== undefined && `at ${at}`,
    weight !== undefined && `weight ${weight}`,
    guardText({ unless }),
  ];
  return parts.filter(Boolean).join(", ") || "always";
}

function causeOf(visit) {
  const { cause, name } = visit;
  const rule = cause === "rule" && wayOf(visit).rule;
  if (rule) return `rule ${name} (${ruleText(rule)})`;
  return name == null ? cause : `${cause} ${name}`;
}
