-- W3: every agent gets a message in every tick, and moves for it, with an `exit` and an `enter`.
local inputs = require "bench.inputs"
local lode = require "lodestate"

local DT, enter = inputs.DT, inputs.count_enter
local players = { fields = { "state" } }

function players.owner()
  return { enters = 0, exits = 0 }
end

local function exit(player)
  player.exits = player.exits + 1
end

local Player = lode.machine {
  name = "player",
  start = "ping",
  states = {
    ping = { enter = enter, exit = exit, on = { flip = "pong" } },
    pong = { enter = enter, exit = exit, on = { flip = "ping" } },
  },
}

function players.with_lodestate(owners, agents)
  local world = lode.world()
  inputs.spawn_all(world, Player, owners, agents)
  return function()
    for i = 1, #agents do
      agents[i]:send("flip")
    end
    world:tick(DT)
  end
end

function players.by_hand(owners)
  local ping, pong = { enter = enter, exit = exit }, { enter = enter, exit = exit }
  ping.on, pong.on = { flip = pong }, { flip = ping }
  local function send(player, message)
    local old = player.state
    local new = old.on[message]
    if not new then
      return
    end
    local on_exit, on_enter = old.exit, new.enter
    if on_exit then
      on_exit(player)
    end
    player.state = new
    if on_enter then
      on_enter(player)
    end
  end

  for _, player in ipairs(owners) do
    player.state = ping
  end
  return function()
    for i = 1, #owners do
      send(owners[i], "flip")
    end
  end
end

return players
