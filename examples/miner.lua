-- Bob the miner. Each state holds its own rules: `update` does the work and names what comes next.
--
--   lodestate run examples/miner.lua [TICKS]
local lode = require "lodestate"

local FULL_POCKETS, PARCHED, RESTED, WEALTHY = 3, 10, 20, 30

local function say(bob, text, ...)
  if not bob.quiet then
    print("Bob: " .. text:format(...))
  end
end

local function go_to(place)
  return function(bob)
    if bob.location ~= place then
      bob.location = place
      say(bob, "Off to the %s.", place)
    end
  end
end

local Miner = lode.machine {
  name = "miner",
  start = "mining",
  moved = function(bob)
    bob.moves = bob.moves + 1
  end,
  states = {
    mining = {
      enter = go_to("mine"),
      update = function(bob)
        bob.gold, bob.thirst, bob.energy = bob.gold + 1, bob.thirst + 1, bob.energy - 1
        say(bob, "A nugget! That makes %d in my pockets.", bob.gold)
        if bob.gold >= FULL_POCKETS then
          return "at_bank"
        elseif bob.thirst >= PARCHED then
          return "at_bar"
        elseif bob.energy <= 0 then
          return "at_home"
        end
      end,
    },
    at_bank = {
      enter = go_to("bank"),
      update = function(bob)
        bob.balance, bob.gold = bob.balance + bob.gold, 0
        say(bob, "Paid it all in. I have %d saved.", bob.balance)
        return bob.balance >= WEALTHY and "at_home" or "mining"
      end,
    },
    at_bar = {
      enter = go_to("bar"),
      update = function(bob)
        bob.thirst = bob.thirst - 2
        say(bob, bob.thirst > 0 and "Another glass, please." or "That hit the spot.")
        if bob.thirst <= 0 then
          return "mining"
        end
      end,
    },
    at_home = {
      enter = go_to("cabin"),
      update = function(bob)
        bob.energy = bob.energy + 2
        say(bob, bob.energy < RESTED and "Zzz..." or "Fresh as a daisy.")
        if bob.energy >= RESTED then
          return "mining"
        end
      end,
    },
  },
}

-- For `lodestate playtest miner`.
local PLAYTEST = {
  games = 10, -- He takes no input.
  always = {
    ["his pockets never overflow"] = function(bob)
      return bob.gold <= FULL_POCKETS
    end,
  },
  eventually = { { after = "mining", reaches = "at_bank", within = 1 } },
}

local function populate(world)
  local bob = { location = "mine", gold = 0, thirst = 0, energy = RESTED, balance = 0, moves = 0 }
  return { bob = world:spawn(Miner, bob), playtest = PLAYTEST }
end

local function play(ticks)
  ticks = assert(tonumber(ticks or 1000), "TICKS must be a number")
  local world = lode.world()
  local agent = populate(world).bob
  local bob = agent:owner()
  for tick = 1, ticks do
    bob.quiet = tick > 20 -- only the first ticks are printed
    world:tick(1)
  end
  print(("\nAfter %d ticks and %d moves, Bob is %s:"):format(ticks, bob.moves, agent:state()))
  local figures = "gold %d, thirst %d, energy %d, and %d in the bank."
  print(figures:format(bob.gold, bob.thirst, bob.energy, bob.balance))
end

if arg then
  play(...)
end
return Miner, populate
