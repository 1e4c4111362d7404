-- This machine is running. Edit it, and the
-- knight changes without starting again.
local lode = require "lodestate"

local function strike()
  print("the sword comes down")
end

local function take_damage(_, agent, damage)
  agent:set("hp", agent:get("hp") - (damage or 1))
  return lode.pass -- to the next item of the list
end

return lode.machine {
  name = "knight",
  start = "patrol",
  params = { hp = 3, distance = 10 },
  on = { hit = { take_damage, "stagger" } },
  rules = { { to = "dead", when = "hp <= 0" } },
  states = {
    patrol = {
      start = "walk",
      rules = {
        { to = "attack", when = "distance < 3" },
      },
      states = {
        walk = { seconds = 1.5, transit = "look" },
        look = { seconds = 0.8, transit = "walk" },
      },
    },
    attack = {
      timeline = { { 0.3, strike } },
      seconds = 0.8,
      transit = "patrol",
    },
    stagger = { seconds = 0.5, transit = "patrol" },
    dead = { final = true },
  },
}
