// What a user can do in the playground, which is opened from a file.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { deflateSync } = require("node:zlib");
const session = require("./session");

const PAGE = pathToFileURL("build/dist/playground/index.html").href;
const user = Object.create(session);
let projects = 0;

const fragmentOf = (project) =>
  `#code=${deflateSync(JSON.stringify(project)).toString("base64url")}`;

Object.assign(user, {
  PAGE,
  fragmentOf,
  machine: (body) => `local lode = require "lodestate"\nreturn lode.machine {\n${body}\n}\n`,

  // Loading the page takes far longer than opening something in it, so tests share one.
  async ready() {
    if (!user.page.url().startsWith(PAGE)) await user.visit(PAGE);
    await user.press("Escape");
    await user.page.$eval("#toast", (toast) => toast.replaceChildren());
  },

  async afresh() {
    await user.ready();
    await user.page.evaluate(() => [localStorage.clear(), sessionStorage.clear()]);
    await user.visit(PAGE);
    await user.sees("#why h2", /^knight #1/);
  },

  // Opens a text by a link. With `inputs`, its game is paused after them.
  async follow(text, inputs = []) {
    const main = `project${++projects}.lua`;
    await user.ready();
    await user.page.evaluate(
      (hash) => location.assign(hash),
      fragmentOf({ main, files: { [main]: text }, inputs }),
    );
    await user.sees("#tabs", new RegExp(main));
  },

  // Until a game runs, the hidden panels still hold the last one.
  async running(text, inputs) {
    await user.follow(text, inputs);
    await user.eventually(async () => assert.equal(await user.page.$("#watching.idle"), null));
  },

  async paused(text) {
    await user.running(text, [{ kind: "tick", value: 1 }]);
    await user.atTick(1);
  },

  async choose(menu, item) {
    await user.ready();
    await user.click(`#${menu}`);
    await user.eventually(() => user.page.$eval(`#${menu}-menu.placed`, () => {}));
    const names = await user.page.$$eval(`#${menu}-menu button`, (all) =>
      all.map((each) => each.firstChild.data),
    );
    await (await user.page.$$(`#${menu}-menu button`))[names.indexOf(item)].click();
  },

  atTick: (tick) => user.eventually(async () => assert.equal(await user.tick(), tick)),
  source: async () => (await user.texts(".cm-line")).join("\n"),
  ask: (line) => user.enter("#line", line),

  async withControl(key) {
    await user.page.keyboard.down("Control");
    await user.press(key);
    await user.page.keyboard.up("Control");
  },

  // Types at the end of the first line that holds these words.
  async typeAfter(words, text) {
    await user.click(".cm-line", words, { share: 0.02, down: 8 });
    await user.press("End");
    await user.page.keyboard.type(text);
  },

  // Gives the text of the file that a choice in the menu Save offers.
  async save(item) {
    await user.page.evaluate(() => {
      window.saved = null;
      const create = URL.createObjectURL;
      HTMLAnchorElement.prototype.click = () => {};
      URL.createObjectURL = (blob) => {
        URL.createObjectURL = create;
        window.saved = blob;
        return create(blob);
      };
    });
    await user.choose("save", item);
    return user.eventually(() => user.page.evaluate(() => window.saved.text()));
  },

  async upload(files) {
    const paths = Object.entries(files).map(([name, text]) => {
      fs.writeFileSync(user.path(name), text);
      return path.resolve(user.path(name));
    });
    await user.ready();
    await (await user.page.$("#file-picker")).uploadFile(...paths);
  },

  // No driver can drag from outside the window, so the folder's entries are made here.
  async dropFolder(files) {
    await user.ready();
    await user.page.evaluate((texts) => {
      const entryOf = (full) => {
        const inside = Object.keys(texts).filter((each) => each.startsWith(`${full}/`));
        const names = new Set(inside.map((each) => each.slice(full.length + 1).split("/")[0]));
        const unread = [...names].map((name) => entryOf(`${full}/${name}`));
        const name = full.split("/").pop();
        return {
          name,
          fullPath: `/${full}`,
          isFile: !inside.length,
          isDirectory: inside.length > 0,
          file: (done) => done(new File([texts[full]], name)),
          createReader: () => ({ readEntries: (done) => done(unread.splice(0)) }),
        };
      };
      const top = entryOf(Object.keys(texts)[0].split("/")[0]);
      const dataTransfer = { types: ["Files"], items: [{ webkitGetAsEntry: () => top }] };
      document
        .querySelector(".cm-content")
        .dispatchEvent(
          Object.assign(new Event("drop", { bubbles: true, cancelable: true }), { dataTransfer }),
        );
    }, files);
  },
});

module.exports = user;
