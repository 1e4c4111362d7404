-- Measures the recorder, `lodestate inspect` and the page on 100,000 moves. From the root:
--   build/bin/lua tests/bench/inspector.lua [AGENTS]
local browser = require "bench.browser"
local lode = require "lodestate"
local traced = require "support.traced"
local transcript = require "support.transcript"

local MOVES, AGENTS = 100000, tonumber(arg[1] or 20)
local folder = transcript.shell("mktemp -d"):match("[^\n]*")
local trace_path, page_path = folder .. "/trace.jsonl", folder .. "/trace.html"

local function play(recording)
  local world, Sentry, agents = lode.world(), traced.sentry(), {}
  local started, moves, seed = os.clock(), 0, 1
  local stop = recording and world:record(trace_path)
  world:observe {
    moved = function()
      moves = moves + 1
    end,
  }
  for i = 1, AGENTS do
    agents[i] = world:spawn(Sentry, {})
  end
  local ORDERS = { "move", "down", "up" }
  while moves < MOVES do
    for _, agent in ipairs(agents) do
      seed = seed * 16807 % 2147483647
      local order = ORDERS[seed % 12]
      if order then
        agent:request(order)
      end
    end
    world:tick(0.25)
  end
  if stop then
    stop()
  end
  return os.clock() - started, moves, world:ticks()
end

local function megabytes(path)
  return #transcript.read(path) / 1e6
end

local bare = play(false)
local seconds, moves, ticks = play(true)
print(("%d agents, %d moves, %d ticks"):format(AGENTS, moves, ticks))
print(("record:  %.2f s (%.2f s without), %.1f MB"):format(seconds, bare, megabytes(trace_path)))

local started = os.clock()
assert(require("lodestate.cli.inspect").run { trace = trace_path } == 0)
local inspect = os.clock() - started
print(("inspect: %.2f s, %.1f MB"):format(inspect, megabytes(page_path)))

assert(browser.path, "the rest needs chromium")
local seen = browser.run(
  page_path,
  [[
  seen.open = performance.now();
  const median = (action) => {
    const times = Array.from({ length: 41 }, (_, i) => {
      const before = performance.now();
      action(i);
      all("#lanes")[0].getContext("2d").getImageData(0, 0, 1, 1); // makes it draw now
      document.body.getBoundingClientRect();
      return performance.now() - before;
    });
    return times.sort((a, b) => a - b)[20];
  };
  seen.step = median(() => press("n"));
  seen.scrub = median((i) => click("#scrubber", i / 41, 5));
  press("0");
  seen.zoom = median((i) => press(i % 2 ? "0" : "+"));
]]
)
print(("page:    opens in %.2f s"):format(seen.open / 1000))
print(("         next move %.0f ms, scrub %.0f ms"):format(seen.step, seen.scrub))
print(("         redraw of the whole trace %.0f ms"):format(seen.zoom))
print(("together: %.2f s"):format(inspect + seen.open / 1000))
transcript.shell("rm -r " .. transcript.quote(folder))
