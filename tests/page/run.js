// node tests/page/run.js chromium|firefox [FILE...]: the inspector's page, in one real browser.
const fs = require("node:fs");
const { after, afterEach, before, describe } = require("node:test");
const browsers = require("./support/browsers");
const session = require("./support/session");

const SKIPPED = 77;
const [name, ...chosen] = process.argv.slice(2);
const files = fs.readdirSync(__dirname).filter((file) => file.endsWith("_test.js"));

if (!browsers.find(name)) {
  console.log(`skipped: ${name} is not on the PATH`);
  process.exit(SKIPPED);
}

describe(`the page in ${name}`, () => {
  before(() => session.start(name));
  afterEach(() => session.checkForErrors());
  after(() => session.stop());
  for (const file of files) {
    if (!chosen.length || chosen.some((part) => file.includes(part))) require(`./${file}`);
  }
});
