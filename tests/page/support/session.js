// The one browser tab that the tests share, and what a user can do in it.
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const browsers = require("./browsers");

const PATIENCE = 30000; // Only a hang is a failure of time.
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const commandLine = (program, words) => [process.env[program], ...words.map(quote)].join(" ");
const run = (program, ...words) =>
  execSync(commandLine(program, words), { encoding: "utf8", stdio: "pipe" });

const errors = [];
let browser;
let folder;
let visits = 0;

const session = {
  commandLine,
  run,
  path: (name) => path.join(folder, name),

  async start(name) {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "lodestate-page-"));
    browser = await browsers.launch(name);
    session.page = await browser.newPage();
    session.page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
  },

  async stop() {
    await browser?.close();
    fs.rmSync(folder, { recursive: true });
  },

  checkForErrors: () => assert.deepEqual(errors.splice(0), []),

  // A browser does not load a file again if only the fragment differs, so each visit has a query.
  async visit(address) {
    const url = new URL(address);
    if (url.protocol === "file:") url.search = `visit=${++visits}`;
    await session.page.goto(url.href);
    // With Firefox, goto can return before the new page's script has run.
    await session.eventually(async () => {
      const loaded = await session.page.evaluate(() => [location.search, document.readyState]);
      assert.deepEqual(loaded, [url.search, "complete"]);
    });
  },

  async openTrace(trace, fragment = "") {
    const html = session.path(`${path.basename(trace)}.html`);
    if (!fs.existsSync(html)) run("LODESTATE", "inspect", trace, "-o", html);
    await session.visit(pathToFileURL(html) + fragment);
  },

  // Opens a recording of one of the worlds in scenes.lua.
  async open(scene, fragment) {
    const trace = session.path(`${scene}.jsonl`);
    if (!fs.existsSync(trace)) run("LUA", "tests/page/support/scenes.lua", scene, trace);
    await session.openTrace(trace, fragment);
  },

  async openExample(name, fragment) {
    const trace = session.path(`${name}.jsonl`);
    if (!fs.existsSync(trace)) run("LODESTATE", "run", "--record", trace, `examples/${name}.lua`);
    await session.openTrace(trace, fragment);
  },

  // Runs a test in a window of another size.
  async inWindow(width, height, test) {
    const before = session.page.viewport();
    await session.page.setViewport({ width, height });
    try {
      await test();
    } finally {
      await session.page.setViewport(before);
    }
  },

  sees: (selector, pattern) =>
    session.eventually(async () => assert.match(await session.text(selector), pattern)),

  texts: (selector) => session.page.$$eval(selector, (all) => all.map((each) => each.textContent)),
  text: async (selector) => (await session.texts(selector)).join("|"),
  value: (selector) => session.page.$eval(selector, (field) => field.value),
  tick: async () => Number(await session.value("#tick")),
  place: async () => `${await session.tick()}: ${(await session.texts("#why h2"))[0]}`,

  async press(...keys) {
    for (const key of keys) await session.page.keyboard.press(key);
  },

  async pressWithShift(key) {
    await session.page.keyboard.down("Shift");
    await session.press(key);
    await session.page.keyboard.up("Shift");
  },

  async type(selector, text) {
    await session.page.click(selector, { count: 3 });
    await session.page.keyboard.type(text);
  },

  async enter(selector, text) {
    await session.type(selector, text);
    await session.press("Enter");
  },

  // The box of the first element that has this text in it.
  boxOf: (selector, text = "") =>
    session.page.$$eval(
      selector,
      (all, wanted) => {
        const found = all.find((each) => each.textContent.includes(wanted));
        if (!found) throw new Error(`"${wanted}" is not in: ${all.map((e) => e.textContent)}`);
        return (found.getClientRects()[0] ?? found.getBoundingClientRect()).toJSON();
      },
      text,
    ),

  async click(selector, text, { share = 0.5, down, delay } = {}) {
    await session.page.$$eval(
      selector,
      (all, wanted) =>
        all.find((each) => each.textContent.includes(wanted))?.scrollIntoView({ block: "nearest" }),
      text ?? "",
    );
    const { left, top, width, height } = await session.boxOf(selector, text);
    await session.page.mouse.click(left + width * share, top + (down ?? height / 2), { delay });
  },

  async scroll(selector, deltaY) {
    const { left, top, width, height } = await session.boxOf(selector);
    await session.page.mouse.move(left + width / 2, top + height / 2);
    await session.page.mouse.wheel({ deltaY });
  },

  // Waits until the test passes, and gives its last failure if it never does.
  async eventually(test) {
    const deadline = Date.now() + PATIENCE;
    for (;;) {
      try {
        return await test();
      } catch (failure) {
        if (Date.now() > deadline) throw failure;
        await new Promise((resolve) => setTimeout(resolve, 40));
      }
    }
  },

  // The distinct colours in a line of the timeline's pixels, from one share of its width to another.
  colours: (y, from, to) =>
    session.page.$eval(
      "#lanes",
      (canvas, line, start, end) => {
        const [left, width] = [start, end - start].map((share) => Math.ceil(share * canvas.width));
        const { data } = canvas.getContext("2d").getImageData(left, line, width, 1);
        const pixel = (_, i) => `rgb(${data.slice(4 * i, 4 * i + 3).join(", ")})`;
        return [...new Set(Array.from({ length: width }, pixel))];
      },
      y,
      from,
      to,
    ),
};

module.exports = session;
