-- Opens an inspector's page in headless Chromium, from a local file, and runs a script in it.
local json = require "cjson"
local transcript = require "support.transcript"

local browser = {}

local chromium = transcript.shell("command -v chromium || command -v chromium-browser")
browser.path = chromium:match("^/[^\n]*")

local FLAGS = table.concat({
  "--headless --disable-gpu --disable-quic --no-first-run --window-size=1400,900",
  "--disable-background-networking --disable-component-update --disable-sync",
  "--host-resolver-rules='MAP * ~NOTFOUND'",
  "$([ $(id -u) = 0 ] && echo --no-sandbox)", -- Chromium has no sandbox for root
}, " ")

local BEFORE = [[<script>
const failures = [];
addEventListener("error", (event) => failures.push(event.message));
</script>]]

-- The script works the page through events, so that it can time them, and fills `seen`.
local AFTER = [[<script>{
const seen = {};
const all = (selector) => [...document.querySelectorAll(selector)];
const key = (target, key, shiftKey) =>
  target.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true }));
const press = (...keys) => keys.forEach((each) => key(document.body, each));
const click = (selector, share, down) => {
  const target = all(selector)[0];
  const { left, top, width } = target.getBoundingClientRect();
  const where = { clientX: left + width * share, clientY: top + down, bubbles: true };
  for (const kind of ["pointerdown", "pointerup"]) target.dispatchEvent(new PointerEvent(kind, where));
};
try { SCRIPT } catch (failure) { failures.push(failure.stack); }
const report = encodeURIComponent(JSON.stringify({ seen, failures }));
addEventListener("load", () => document.documentElement.replaceChildren(`REPORT:${report}:END`));
}</script>]]

-- Returns the script's `seen`. Any error in the page or the script is raised.
function browser.run(page_path, script)
  local folder = transcript.shell("mktemp -d"):match("[^\n]*")
  local file = assert(io.open(folder .. "/page.html", "wb"))
  file:write((transcript.read(page_path):gsub("<body>", "%0" .. BEFORE, 1)))
  file:write((AFTER:gsub("SCRIPT", { SCRIPT = script })))
  file:close()
  local printed = transcript.shell(
    ("%s %s --user-data-dir=%s --dump-dom %s"):format(
      transcript.quote(browser.path),
      FLAGS,
      transcript.quote(folder .. "/profile"),
      transcript.quote("file://" .. folder .. "/page.html")
    )
  )
  transcript.shell("rm -r " .. transcript.quote(folder))
  local encoded = assert(printed:match("REPORT:(%%%S*):END"), "no report: " .. printed:sub(1, 2000))
  local report = json.decode((encoded:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end)))
  assert(#report.failures == 0, table.concat(report.failures, "\n"))
  return report.seen
end

return browser
