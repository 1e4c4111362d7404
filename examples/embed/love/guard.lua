-- The guards' mind. Save this file while the game runs, and they carry on with the new one.
--
-- The scene sets `sees_player` and sends "noise". The owner is a body: see body.lua.
local lode = require "lodestate"

local WALK, RUN = 1.6, 3.6 -- tiles a second

local function arrived(guard)
  return guard:arrived()
end

local function go(guard, agent, place, speed)
  guard:head_for(place, speed)
  agent:wait_until(arrived)
end

local function halt(guard)
  guard:halt()
end

local Guard = lode.machine {
  name = "guard",
  start = "on_duty",
  params = { sees_player = false },
  states = {
    -- Whatever he is doing on duty, he looks and listens.
    on_duty = {
      start = "patrol",
      rules = { { to = "startled", when = "sees_player" } },
      on = { noise = "investigate", alarm = "respond" },
      states = {
        patrol = {
          restartable = true, -- after a load, this `run` may begin again
          run = function(guard, agent)
            while true do
              go(guard, agent, guard.beat[guard.post], WALK)
              agent:wait(1)
              guard.post = guard.post % #guard.beat + 1
            end
          end,
          exit = halt,
        },
        investigate = {
          restartable = true,
          run = function(guard, agent)
            local noise = agent:data()
            guard:head_for(noise, 0)
            agent:wait(0.4)
            go(guard, agent, noise, WALK)
          end,
          exit = halt,
          transit = "search",
        },
        respond = {
          restartable = true,
          run = function(guard, agent)
            go(guard, agent, agent:data(), RUN)
          end,
          on = { noise = function() end }, -- a colleague's call matters more
          exit = halt,
          transit = "search",
        },
        search = {
          update = function(guard, _, dt)
            guard.facing = guard.facing + 2.1 * dt
          end,
          seconds = 3,
          transit = "patrol",
        },
      },
    },

    -- A glimpse is forgiven: duck out of sight within half a second.
    startled = {
      update = function(guard)
        guard:head_for(guard.last_seen, 0)
      end,
      seconds = 0.5,
      transit = "search",
      rules = { { to = "chase", when = "sees_player", finished = true } },
    },
    chase = {
      enter = function(guard)
        guard:shout("alarm", guard.last_seen)
      end,
      update = function(guard)
        guard:head_for(guard.last_seen, RUN)
      end,
      exit = halt,
      rules = { { to = "search", when = "not sees_player", steady = 2 } },
    },
  },
}

return Guard
