// Finds and starts a headless browser that can reach nothing but this computer.
const fs = require("node:fs");
const path = require("node:path");

const BROWSERS = {
  chromium: {
    programs: ["chromium", "chromium-browser"],
    options: {
      browser: "chrome",
      pipe: true,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        // Chromium has no sandbox for root.
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    },
  },
  firefox: {
    programs: ["firefox-esr", "firefox"],
    options: {
      browser: "firefox",
      extraPrefsFirefox: { "network.dns.disabled": true, "general.smoothScroll": false },
    },
  },
};

function find(name) {
  const folders = process.env.PATH.split(path.delimiter);
  return BROWSERS[name].programs
    .flatMap((program) => folders.map((folder) => path.join(folder, program)))
    .find((file) => fs.existsSync(file));
}

function launch(name) {
  return require("puppeteer-core").launch({
    ...BROWSERS[name].options,
    executablePath: find(name),
    defaultViewport: { width: 1400, height: 900 },
    timeout: 120000,
  });
}

module.exports = { find, launch };
