-- The game of fixtures/save_format_3.json, which has something of each kind that a save can hold.
-- The kept save depends on the machines, so do not change them.
local lode = require "lodestate"

local keepsake = {}

local function notes(word)
  return function(owner)
    owner.log[#owner.log + 1] = word
  end
end

local Hands = lode.machine {
  name = "hands",
  start = "open",
  states = { open = { seconds = 0.3, transit = "shut" }, shut = { seconds = 0.5, loop = true } },
}

keepsake.machine = lode.machine {
  name = "keeper",
  start = "work",
  params = { haste = 1, untouched = 7, bell = lode.trigger(5) },
  requests = { rest = { timeout = 30 } },
  on = { stun = "stunned", quest = "quest", fall = "dead" },
  states = {
    work = {
      start = "sweep",
      resume = true,
      speed = "haste",
      layers = { Hands },
      timeline = { { 0.1, notes "early" }, { 3, notes "late" } },
      states = {
        sweep = {
          seconds = 0.4,
          loop = true,
          defer = "coin",
          rules = { { to = "count", when = "haste > 1", steady = 2, weight = 1 } },
        },
        count = { on = { coin = notes "coin" } },
      },
    },
    stunned = { seconds = 1, transit = "work", fade = 0.5 },
    quest = { steps = { notes "paid", { wait_for = "kill" }, notes "rewarded" } },
    dead = { final = true },
  },
}

-- The world that was saved.
function keepsake.world()
  local world, agents = lode.world(), {}
  for id, message in ipairs { "coin", "stun", "quest", "fall" } do
    agents[id] = world:spawn(keepsake.machine, { log = {} })
    agents[id]:send(message, nil, 0.5)
  end
  local first, second, gone = agents[1], agents[2], world:spawn(keepsake.machine, { log = {} })
  gone:remove()
  first:set("haste", 4 / 3)
  first:request("rest")
  second:memory().parked = { 1, 2.5 }
  world:tick(0.75)

  local shared = { third = 1 / 3, [10] = math.huge, ["\255"] = "lode:" }
  shared.loop, first:owner().shared = shared, shared
  first:memory().all = { shared, second, first:layer("hands"), second:owner(), gone, {} }
  first:set("bell", true)
  agents[3]:send("kill", { by = first }, 1)
  return world
end

return keepsake
