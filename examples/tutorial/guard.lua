local lode = require "lodestate"

local function walk_to(x)
  return function(body)
    body.goal, body.speed = { x = x, y = 300 }, 100
  end
end

local function stand_still(body)
  body.speed = 0
end

local Guard = lode.machine {
  name = "guard",
  start = "patrol",
  params = { distance = 1000, hp = 3 },
  rules = { { to = "dead", when = "hp <= 0" } },
  on = {
    hit = function(_, agent)
      agent:set("hp", agent:get("hp") - 1)
      return "stagger"
    end,
  },
  states = {
    patrol = {
      steps = {
        walk_to(550),
        { wait = 4, name = "east" },
        walk_to(250),
        { wait = 4, name = "west" },
      },
      transit = "patrol",
      rules = { { to = "chase", when = "distance < 120" } },
    },
    chase = {
      enter = function(body)
        body.goal, body.speed = body.enemy, 160
      end,
      rules = { { to = "patrol", when = "distance > 200", steady = 1 } },
    },
    stagger = { enter = stand_still, seconds = 1.5, transit = "chase" },
    dead = { enter = stand_still, final = true, on = { hit = {} } },
  },
}

return Guard
