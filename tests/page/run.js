// node tests/page/run.js chromium|firefox [--playground] [FILE...]: the inspector's page, or the
// playground, in one real browser.
const fs = require("node:fs");
const { after, afterEach, before, describe } = require("node:test");
const browsers = require("./support/browsers");
const session = require("./support/session");

const SKIPPED = 77;
const [name, ...words] = process.argv.slice(2);
const chosen = words.filter((word) => word !== "--playground");
const folder = chosen.length < words.length ? `${__dirname}/playground` : __dirname;
const files = fs.readdirSync(folder).filter((file) => file.endsWith("_test.js"));

if (!browsers.find(name)) {
  console.log(`skipped: ${name} is not on the PATH`);
  process.exit(SKIPPED);
}

describe(`the page in ${name}`, () => {
  before(() => session.start(name));
  afterEach(() => session.checkForErrors());
  after(() => session.stop());
  for (const file of files) {
    if (!chosen.length || chosen.some((part) => file.includes(part))) require(`${folder}/${file}`);
  }
});
