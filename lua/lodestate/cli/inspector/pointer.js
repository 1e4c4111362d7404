// What the pointer and the wheel do on the timeline.

// A pointer lands on a nearby move, since a tick can be far narrower than a pixel.
function snap(track, at, slack) {
  const index = indexAt(track.visits, at);
  const near = [track.visits[index], track.visits[index + 1], { at: Math.round(at) }].find(
    (item) => item && Math.abs(item.at - at) <= slack,
  );
  return near?.at ?? Math.round(at);
}

function onDrag(target, callback) {
  target.onpointerdown = (event) => {
    if (event.button !== 0) return;
    callback(event, true);
    const move = (moved) => callback(moved, false);
    addEventListener("pointermove", move);
    addEventListener("pointerup", () => removeEventListener("pointermove", move), { once: true });
  };
}

function turnWheel(page, event) {
  const { timeline } = page;
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
  if (event.ctrlKey || event.metaKey) {
    page.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), timeline.pick(event).at);
  } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
    timeline.show(timeline.scale.at(sideways), timeline.span);
    page.render();
  } else {
    return;
  }
  event.preventDefault();
}

function tipWords(page, { track, at, visit, span, series, mark }) {
  const when = (item) => page.trace.ticks.when(item.at);
  if (mark) return [eventWords(mark, page), element("div", when(mark))];
  if (span) {
    const refusal = itemAt(span.verdicts, at)?.text;
    const ending = span.end && `, ${span.end.how ?? "replaced"} ${when(span.end)}`;
    return [
      eventWords(span.event, page),
      element("div", `called ${when(span)}`, ending),
      refusal && element("div.bad", refusal),
    ];
  }
  const item = series && itemAt(series.items, at);
  if (item)
    return [element("b", series.name), ` = ${item.value}`, element("div", `set ${when(item)}`)];
  if (!visit?.state) return null;
  const next = neighbour(track.visits, visit.at, 1);
  const stay = element("div", `entered ${when(visit)}`, next && `, left ${when(next)}`);
  return [eventWords(visit, page), stay];
}

function showTip(page, event) {
  const words = tipWords(page, page.timeline.pick(event));
  const tip = byId("tip");
  tip.hidden = !words;
  fill(tip, words);
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

function listenToPointer(page) {
  const scrub = (event, mayChoose) => {
    const { timeline, trace } = page;
    const { track, at, slack, mark } = timeline.pick(event);
    if (mayChoose && mark) return page.visit(mark);
    const chosen = (mayChoose && track) || page.track;
    const inView = clamp(at, timeline.from, timeline.from + timeline.span * 0.98);
    const wanted = timeline.from + timeline.span < trace.end ? inView : at;
    return page.go(snap(chosen, wanted, slack), chosen);
  };
  onDrag(byId("lanes"), scrub);
  onDrag(byId("axis"), (event) => scrub(event, false));
  onDrag(byId("scrubber"), ({ clientX }) => {
    const { timeline } = page;
    const at = timeline.whole.at(clientX - byId("scrubber").getBoundingClientRect().left);
    timeline.show(at - timeline.span / 2, timeline.span);
    page.go(snap(page.track, at, 0));
  });
  byId("labels").onpointerdown = (event) => page.go(page.at, page.timeline.pick(event).track);
  byId("rows").onscroll = () => page.timeline.render(page.track, page.at);
  byId("lanes").onpointermove = (event) => showTip(page, event);
  byId("lanes").onpointerleave = () => (byId("tip").hidden = true);
  byId("timeline").addEventListener("wheel", (event) => turnWheel(page, event), { passive: false });

  // What is pressed must stay where it is until the release, or the click goes astray.
  addEventListener("pointerdown", ({ button }) => (page.isPressed = button === 0), true);
  for (const kind of ["pointerup", "pointercancel", "blur"]) {
    addEventListener(kind, () => (page.isPressed = false));
  }
}
