// What keys, buttons and the three fields do.

// `scope` is where the focus must be for a key to count.
function listenToKeys(page, scope) {
  const keys = {
    ArrowLeft: (far) => page.step(far ? -10 : -1),
    ArrowRight: (far) => page.step(far ? 10 : 1),
    ArrowUp: () => page.chooseRow(-1),
    ArrowDown: () => page.chooseRow(1),
    Home: () => page.go(page.trace.first),
    End: () => page.goToEnd(),
    r: () => page.goToOtherPlay(1),
    R: () => page.goToOtherPlay(-1),
    g: () => page.showWhole(!page.isWhole),
    p: () => page.jump(-1, page.track.visits),
    n: () => page.jump(1, page.track.visits),
    ",": () => page.jump(-1, page.track.events, page.track.whys),
    ".": () => page.jump(1, page.track.events, page.track.whys),
    " ": () => page.togglePlay(),
    "+": () => page.zoom(0.5),
    "=": () => page.zoom(0.5),
    "-": () => page.zoom(2),
    0: () => page.zoom(Infinity),
    "/": () => byId("find").select(),
    "!": () => {
      page.problems.toggle();
      page.render();
    },
    "?": () => byId("keys").showModal(),
    Escape: () => page.focus(null),
  };
  scope.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (
      event.defaultPrevented ||
      byId("keys").open ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    if (target instanceof HTMLInputElement || !Object.hasOwn(keys, key)) return;
    if (key === " " && target instanceof HTMLButtonElement) return; // Space presses the button.
    event.preventDefault();
    keys[key](event.shiftKey);
  });
  for (const button of document.querySelectorAll("[data-key]")) {
    button.onclick = (event) => keys[button.dataset.key](event.shiftKey);
  }
  // A button that the pointer has clicked gives up the focus, so that Space still plays and pauses.
  addEventListener("click", ({ detail, target }) => {
    if (detail > 0 && scope === window) target.closest?.("button")?.blur();
  });
  byId("keys").onclick = () => byId("keys").close();
}

// The position for "177", "1,200", "17.7 s" or "250 ms". A number with a fraction is seconds.
function positionOf(typed, ticks, at) {
  const [, digits, unit] = typed.trim().match(/^(\d{1,3}(?:,\d{3})+|\d*\.?\d+) *(m?s)?$/i) ?? [];
  if (!digits) return null;
  const number = Number(digits.replaceAll(",", ""));
  if (!unit && !digits.includes(".")) return ticks.nearest("number", number, at).at;
  return ticks.nearest("time", flicksOf(unit?.length === 2 ? number / 1000 : number), at).at;
}

// Esc empties a field, undoes what it did, and leaves it.
function listenToField(id, { input, enter }) {
  const field = byId(id);
  field.oninput = input;
  field.onkeydown = (event) => {
    if (event.key === "Enter") enter?.(event.shiftKey ? -1 : 1);
    if (event.key !== "Escape") return;
    event.preventDefault();
    field.value = "";
    input();
    field.blur();
  };
}

function listenToFields(page) {
  const tick = byId("tick");
  tick.onfocus = () => tick.select();
  tick.onblur = () => {
    tick.classList.remove("bad");
    page.showPlace();
  };
  listenToField("tick", {
    input: () => tick.classList.remove("bad"),
    enter() {
      const at = positionOf(tick.value, page.trace.ticks, page.at);
      tick.classList.toggle("bad", at === null);
      if (at === null) return page.complain("Type a tick such as 177, or a time such as 17.7 s.");
      page.pause();
      page.go(at);
      return tick.blur();
    },
  });
  listenToField("find", {
    input() {
      page.visited = null;
      page.search();
      page.showPlace();
    },
    enter: (direction) => page.findNext(direction),
  });
  listenToField("filter", {
    input() {
      page.filter();
      const { rows } = page.timeline;
      const isListed = rows.some(({ track }) => track === page.track);
      page.go(page.at, isListed ? page.track : rows[0]?.track);
    },
  });
}
