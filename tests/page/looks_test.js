// What can be read on the page, whatever the names are.
const assert = require("node:assert/strict");
const { it } = require("node:test");
const user = require("./support/session");

it("shows every name as text", async () => {
  await user.open("awkward");
  for (const name of [
    `say "hi" \\ 'there'`,
    "</script><img src=x onerror=failures.push(1)><!--",
    "two\\nlines",
    "Зима 冬",
    "bad\\xFF\\xC0",
    "bad\\x5CxFF\\x5CxC0",
    "nul\\u{0}byte",
    "__proto__",
    "{{page.css}} %1",
  ]) {
    assert.equal(await user.text(".centre b"), name);
    await user.press("n");
  }
  assert.equal(await user.text("#labels b"), "</title><b> #1");
  assert.deepEqual(await user.texts("img"), []);
});

it("draws a hub of 200 states so that none overlap and none is left out", async () => {
  await user.open("hub");
  await user.press("Home");
  const boxes = await user.page.$$eval(".node .chip, .centre, #more .chip", (all) =>
    all.map((each) => each.getBoundingClientRect().toJSON()),
  );
  const meet = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  assert.equal(boxes.filter((a) => boxes.some((b) => meet(a, b))).length, 0);
  assert.equal(new Set(await user.texts("#graph .out .chip")).size, 199);
});

it("cuts off no condition, and lets no boxes overlap, at 1280 x 720", async () => {
  await user.inWindow(1280, 720, async () => {
    await user.openExample("brawler", "#agent=1&tick=55");
    await user.press("!");
    assert.ok((await user.texts(".node small")).includes("heavy and has('cancel')"));
    const faults = await user.page.$$eval(".node > *, .centre", (all) => {
      const panel = document.getElementById("around").getBoundingClientRect();
      const boxes = all.map((each) => each.getBoundingClientRect());
      const meet = (a, b) =>
        a !== b &&
        a.left < b.right &&
        b.left < a.right &&
        a.top < b.bottom - 1 &&
        b.top < a.bottom - 1;
      const isOut = ({ left, right, top, bottom }) =>
        left < panel.left || right > panel.right || top < panel.top || bottom > panel.bottom;
      const isBad = (each, i) =>
        each.scrollWidth > each.clientWidth ||
        isOut(boxes[i]) ||
        boxes.some((other) => meet(boxes[i], other));
      return all.filter(isBad).map((each) => each.textContent);
    });
    assert.deepEqual(faults, []);
  });
});

it("wraps a long name in the graph between its words", async () => {
  await user.open("long_name");
  const lines = await user.page.$eval(".centre b", (name) => {
    const byTop = new Map();
    for (const node of [...name.childNodes].filter(({ data }) => data)) {
      for (let i = 0; i < node.length; i++) {
        const range = new Range();
        range.setStart(node, i);
        range.setEnd(node, i + 1);
        const top = Math.round([...range.getClientRects()].at(-1).top);
        byTop.set(top, (byTop.get(top) ?? "") + node.data[i]);
      }
    }
    return [...byTop.values()];
  });
  assert.equal(lines.join(""), "kneeling_reloading_bazooka_underwater");
  assert.ok(lines.length > 1 && lines.slice(0, -1).every((line) => line.endsWith("_")), `${lines}`);
});

// The least contrast of any text in these elements, as WCAG 2 defines it.
function leastContrast(elements) {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const luminance = (rgb) => {
    const [r, g, b] = rgb.map((c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const contrast = (element) => {
    const styles = [];
    for (let at = element; at; at = at.parentElement) styles.push(getComputedStyle(at));
    const paper = styles.map((each) => channels(each.backgroundColor)).find((c) => c[3] !== 0);
    const opacity = styles.reduce((all, each) => all * each.opacity, 1);
    const ink = channels(styles[0].color).map((c, i) => c * opacity + paper[i] * (1 - opacity));
    const [dark, light] = [luminance(ink), luminance(paper)].sort((a, b) => a - b);
    return (light + 0.05) / (dark + 0.05);
  };
  return Math.min(...elements.filter((each) => each.textContent).map(contrast));
}

it("gives later events, and all other text, a contrast of 4.5 to 1", async () => {
  await user.openTrace("tests/lua/fixtures/format-1.jsonl", "#agent=1&tick=4");
  assert.ok((await user.texts("#events .later")).length > 3);
  const least = await user.page.$$eval("header *, #labels *, main *", leastContrast);
  assert.ok(least >= 4.5, `${least}`);
});

it("keeps a candidate's arrow on the line of its target in a narrow panel", async () => {
  await user.inWindow(1280, 720, async () => {
    await user.openExample("brawler", "#agent=1&tick=1&view=whole");
    const arrow = await user.boxOf("#why .target", "→ knocked_out");
    const name = await user.boxOf("#why .target b", "knocked_out");
    assert.ok(arrow.left < name.left && arrow.height < 1.5 * name.height);
  });
});
