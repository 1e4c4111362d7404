-- Bob and Elsa keep house by messages: one from each to the other, and a delayed one that Elsa
-- sends herself as a kitchen timer. A tick is a minute.
--
--   lodestate run examples/west_world.lua [SEED]
local lode = require "lodestate"

local MINUTE, STEW_MINUTES = 60, 4

-- math.random differs between versions of Lua. This gives 1 to n, the same everywhere. Its state is
-- in a table, where a save or a rewind can reach it.
local function roll(dice, n)
  dice.seed = dice.seed * 48271 % 2147483647
  return dice.seed % n + 1
end

local function new_dice(seed)
  return { seed = math.floor(seed) % 2147483646 + 1 }
end

local function say(person, text)
  local minutes = math.floor(person.world:time() / MINUTE)
  local clock = ("%02d:%02d"):format((17 + math.floor(minutes / 60)) % 24, minutes % 60)
  print(("%s  %-5s %s"):format(clock, person.name, text))
end

local function says(text)
  return function(person)
    say(person, text)
  end
end

local Bob = lode.machine {
  name = "bob",
  start = "mining",
  on = { dinner = "eating" }, -- whatever he is doing
  states = {
    mining = {
      enter = says("Down the shaft I go."),
      update = function(bob)
        bob.fatigue = bob.fatigue + 3
        if bob.fatigue >= 15 then
          return "going_home"
        end
      end,
    },
    going_home = {
      enter = says("That's enough rock for one day."),
      seconds = 2 * MINUTE,
      transit = "dozing",
      exit = function(bob, _, next_state)
        if next_state == "dozing" then
          say(bob, "Elsa! I'm back!")
          bob.wife:send("bob_is_home")
        end
      end,
    },
    dozing = {
      enter = says("I'll just rest my eyes."),
      update = function(bob)
        bob.fatigue = bob.fatigue - 1
        if bob.fatigue <= 0 then
          return "mining"
        end
      end,
    },
    eating = {
      enter = says("Coming! That smells wonderful."),
      on = { dinner = {} }, -- or the previous state would be this one, and he would eat for ever
      update = function(bob, agent)
        if agent:time() >= 3 * MINUTE then
          bob.meals = bob.meals + 1
          say(bob, "Best stew in the territory. Now, where was I?")
          return agent:previous()
        end
      end,
    },
  },
}

local CHORES = { "Sweeping the porch.", "Darning a sock.", "Feeding the hens.", "Splitting logs." }

local Elsa = lode.machine {
  name = "elsa",
  start = "housework",
  params = { bob_hungry = false, stew_done = false },

  -- The machine's own update runs in every state.
  update = function(elsa, agent)
    if not agent:is("bathroom") and roll(elsa.dice, 8) == 1 then
      return "bathroom"
    end
  end,

  -- The machine hears these in every state, the bathroom too, and notes them in parameters. The
  -- rules of the state that cares act on them when she is back.
  on = {
    bob_is_home = function(_, agent)
      agent:set("bob_hungry", true)
    end,
    stew_done = function(elsa, agent)
      say(
        elsa,
        agent:is("bathroom") and "There goes the timer. It would, now." or "There's the timer."
      )
      agent:set("stew_done", true)
    end,
  },

  states = {
    housework = {
      enter = function(elsa)
        say(elsa, CHORES[roll(elsa.dice, #CHORES)])
      end,
      seconds = 6 * MINUTE,
      transit = "housework",
      rules = { { to = "cooking", when = "bob_hungry" } },
    },
    cooking = {
      enter = function(elsa, agent)
        if elsa.pot_on then
          return say(elsa, "Back to my pot.")
        end
        elsa.pot_on = true
        say(elsa, "I'll put the stew on.")
        agent:send("stew_done", nil, STEW_MINUTES * MINUTE) -- outlives this state
      end,
      rules = { { to = "serving", when = "stew_done" } },
    },
    serving = {
      enter = function(elsa, agent)
        if elsa.pot_on then
          elsa.pot_on = false
          agent:set("bob_hungry", false)
          agent:set("stew_done", false)
          say(elsa, "Bob! It's on the table!")
          elsa.husband:send("dinner")
        end
      end,
      seconds = 4 * MINUTE,
      transit = "housework",
    },
    bathroom = {
      enter = says("Excuse me a moment."),
      update = function(_, agent)
        if agent:time() >= 3 * MINUTE then
          return agent:previous()
        end
      end,
    },
  },
}

-- For `lodestate playtest west_world`.
local PLAYTEST = {
  games = 100,
  inputs = { stew_done = false, bob_hungry = false }, -- Only Elsa sets these.
  always = {
    ["the pot is on while she cooks"] = function(elsa, agent)
      return elsa.pot_on or not agent:is("cooking")
    end,
  },
  eventually = { { after = "cooking", reaches = "serving", within = 60 * MINUTE } },
}

local function populate(world, seed)
  local bob = { name = "Bob", world = world, fatigue = 0, meals = 0 }
  local elsa = { name = "Elsa", world = world, dice = new_dice(seed or 14) }
  elsa.husband = world:spawn(Bob, bob)
  bob.wife = world:spawn(Elsa, elsa)
  return { bob = elsa.husband, elsa = bob.wife, dt = MINUTE, playtest = PLAYTEST }
end

local function play(seed)
  local world = lode.world()
  populate(world, seed and assert(tonumber(seed), "SEED must be a number"))
  for _ = 1, 28 do
    world:tick(MINUTE)
  end
end

if arg then
  play(...)
end
return Elsa, populate
