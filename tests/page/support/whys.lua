-- lua whys.lua SCRIPT PREFIX: runs a script, records each of its worlds in PREFIX-N.jsonl, and
-- writes what agent:why() said at the end of each tick in PREFIX.json.
local json = require "cjson"
local lode = require "lodestate"

local script, prefix = arg[1], arg[2]
local make_world, worlds, stops = lode.world, {}, {}

local function reasons(list)
  local rows = {}
  for i, reason in ipairs(list) do
    rows[i] = { reason.name or reason.to or "", reason.verdict, reason.text, reason.tick }
  end
  return rows
end

local function section(why)
  return {
    layer = why.layer,
    state = why.state,
    time = why.time,
    waiting = why.waiting or why.length > 0 and "finished" or nil,
    subset = why.subset,
    paused = why.paused,
    candidates = reasons(why.candidates),
    messages = reasons(why.messages),
    lost = reasons(why.lost),
  }
end

function lode.world(options)
  local world, ticks = make_world(options), {}
  worlds[#worlds + 1] = { trace = ("%s-%d.jsonl"):format(prefix, #worlds + 1), ticks = ticks }
  stops[#worlds] = world:record(worlds[#worlds].trace)
  local function note()
    local agents = {}
    for _, agent in ipairs(world:agents()) do
      local why = agent:why()
      local sections = { section(why) }
      for i, layer in ipairs(why.layers or {}) do
        sections[i + 1] = section(layer)
      end
      agents[tostring(agent:id())] = sections
    end
    ticks[#ticks + 1] = { tick = world:ticks(), agents = agents }
  end
  world:observe { ticked = note, rewound = note }
  return world
end

rawset(_G, "arg", { [0] = script })
dofile(script)
for _, stop in ipairs(stops) do
  stop()
end
local file = assert(io.open(prefix .. ".json", "wb"))
assert(file:write(json.encode(worlds)))
assert(file:close())
