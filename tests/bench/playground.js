// node tests/bench/playground.js: how soon the playground can be used, in a browser that has never
// seen it. It needs `./dev dist playground`, and puppeteer-core on NODE_PATH.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const browsers = require("../page/support/browsers");

const PAGE = "build/dist/playground/index.html";
const RUNS = 3;

// Runs in the page.
function whenUsable() {
  const isUsable = () =>
    ["#picture .lit", "#inputs button", ".cm-line"].every((each) => document.querySelector(each));
  return new Promise((resolve) => setInterval(() => isUsable() && resolve(performance.now()), 10));
}

async function measure(name) {
  const browser = await browsers.launch(name);
  const page = await browser.newPage();
  await new Promise((resolve) => setTimeout(resolve, 3000)); // The browser itself is still starting.
  await page.goto(pathToFileURL(PAGE).href);
  const time = await page.evaluate(whenUsable);
  await browser.close();
  return time / 1000;
}

(async () => {
  console.log(`size:     ${(fs.statSync(PAGE).size / 1e6).toFixed(1)} MB`);
  for (const name of ["chromium", "firefox"].filter(browsers.find)) {
    const times = [];
    while (times.length < RUNS) times.push(await measure(name));
    console.log(`${name}: usable after ${times.map((time) => time.toFixed(2)).join(", ")} s`);
  }
})();
