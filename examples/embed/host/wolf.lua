-- The wolves' behaviour. An owner here is the game's own entity: a userdata from main.c.
local Wolf = lodestate.machine {
  name = "wolf",
  start = "prowl",
  requests = { down = { priority = 90, interrupt = true } },
  states = {
    prowl = {
      tags = { "up" },
      update = function(wolf, agent, dt)
        wolf:move(2 * dt)
        if wolf:distance_to_prey() < 6 then
          return "charge"
        end
      end,
    },
    charge = {
      tags = { "up" },
      update = function(wolf, agent, dt)
        wolf:move(4 * dt)
        if wolf:distance_to_prey() < 1 then
          return "feed"
        end
      end,
    },
    feed = { tags = { "up" } },
    sprawled = {
      tags = { "down" },
      from_tagged = { "up" },
      enter = function(wolf, agent, force)
        agent:busy(force / 10)
      end,
      transit = "prowl",
    },
  },
}

local world = lodestate.world()

local function spawn(wolf)
  return world:spawn(Wolf, wolf)
end

return world, spawn
