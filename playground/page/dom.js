// Elements. Names and printed text reach the page only as text nodes, never as markup.

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElement> & Record<string, unknown>} properties
 * @param {(Node | string | false | undefined)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

/** Leaves an unchanged text alone, so that a selection in it survives. */
export function setText(/** @type {Node} */ node, /** @type {string} */ text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Shows a message over the page. Bad news stays until it is closed.
 * @param {string} text
 * @param {{ isBad?: boolean, action?: { label: string, run: () => void } }} [how]
 * @returns {() => void} closes it, unless another has taken its place
 */
export function notify(text, { isBad = false, action } = {}) {
  const notice = byId("toast");
  const words = element("span", {}, text);
  const close = () => words.isConnected && notice.replaceChildren();
  /** @type {(label: string, run?: () => void) => HTMLElement} */
  const button = (label, run) => element("button", { onclick: () => [close(), run?.()] }, label);
  notice.className = isBad ? "bad" : "";
  notice.replaceChildren(words, action ? button(action.label, action.run) : "", button("Close"));
  if (!isBad) window.setTimeout(close, action ? 60_000 : 6000);
  return close;
}

/** A splitter sets the size of the pane that it names, by dragging or by the arrow keys. */
export function listenToSplitters() {
  for (const splitter of document.querySelectorAll("hr")) {
    const pane = byId(splitter.dataset.pane ?? "");
    const isAcross = splitter.ariaOrientation === "vertical";
    const sign = pane === splitter.previousElementSibling ? 1 : -1;
    const size = () => (isAcross ? pane.offsetWidth : pane.offsetHeight);
    /** @param {number} pixels */
    const resize = (pixels) => {
      const whole = isAcross ? pane.parentElement.offsetWidth : pane.parentElement.offsetHeight;
      const share = Math.round(Math.max(8, Math.min(85, (100 * pixels) / whole)) * 10) / 10;
      pane.style.flexBasis = `${share}%`;
      splitter.ariaValueNow = String(share);
    };
    splitter.onpointerdown = (down) => {
      const before = size();
      down.preventDefault();
      splitter.setPointerCapture(down.pointerId);
      splitter.onpointermove = ({ x, y }) =>
        resize(before + sign * (isAcross ? x - down.x : y - down.y));
    };
    splitter.onlostpointercapture = () => {
      splitter.onpointermove = null;
    };
    splitter.onkeydown = ({ key }) => {
      const step = { ArrowLeft: -30, ArrowUp: -30, ArrowRight: 30, ArrowDown: 30 }[key];
      if (step) resize(size() + sign * step);
    };
  }
}

/** A menu opens under its button, and closes at a choice. */
export function listenToMenus() {
  for (const button of document.querySelectorAll("button[popovertarget]")) {
    const menu = byId(button.getAttribute("popovertarget") ?? "");
    menu.ontoggle = (/** @type {ToggleEvent} */ { newState }) => {
      const { left, bottom } = button.getBoundingClientRect();
      menu.style.left = `${Math.max(4, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
      menu.style.top = `${bottom + 4}px`;
      menu.style.maxHeight = `${innerHeight - bottom - 16}px`;
      menu.classList.toggle("placed", newState === "open");
    };
    menu.onclick = (/** @type {MouseEvent} */ { target }) => {
      if (target instanceof Element && target.closest("button")) menu.hidePopover();
    };
    menu.onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const items = [...menu.querySelectorAll("button:enabled")];
      items.at((items.indexOf(event.target) + step) % items.length).focus();
    };
    button.addEventListener("keydown", (event) => {
      if (/** @type {KeyboardEvent} */ (event).key !== "ArrowDown") return;
      event.preventDefault();
      if (!menu.matches(":popover-open")) menu.showPopover({ source: button });
      menu.querySelector("button:enabled").focus();
    });
  }
}
