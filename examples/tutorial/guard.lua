local lode = require "lodestate"

local POSTS = { { x = 550, y = 300 }, { x = 250, y = 300 } }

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
      run = function(body, agent)
        while true do
          for _, post in ipairs(POSTS) do
            body.goal, body.speed = post, 100
            agent:wait(4)
          end
        end
      end,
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
