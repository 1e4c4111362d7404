-- W1: every agent runs a Lua `update` in every tick, and about a third of them move.
local inputs = require "bench.inputs"
local lode = require "lodestate"

local DT, enter, switch = inputs.DT, inputs.count_enter, inputs.switch
local miners = { fields = { "state" } }

function miners.owner(random)
  return { energy = 1 + random(20), thirst = random(10), gold = random(3), bank = 0, enters = 0 }
end

local Miner = lode.machine {
  name = "miner",
  start = "mine",
  states = {
    mine = {
      enter = enter,
      update = function(bob)
        bob.energy = bob.energy - 1
        bob.thirst = bob.thirst + 1
        bob.gold = bob.gold + 1
        if bob.gold >= 3 then
          return "bank"
        elseif bob.thirst >= 10 then
          return "bar"
        elseif bob.energy <= 0 then
          return "home"
        end
      end,
    },
    bank = {
      enter = enter,
      update = function(bob)
        bob.bank = bob.bank + bob.gold
        bob.gold = 0
        return bob.energy <= 0 and "home" or "mine"
      end,
    },
    home = {
      enter = enter,
      update = function(bob)
        bob.energy = bob.energy + 2
        bob.gold = bob.gold + 0
        if bob.energy >= 20 then
          return "mine"
        end
      end,
    },
    bar = {
      enter = enter,
      update = function(bob)
        bob.thirst = bob.thirst - 2
        bob.gold = bob.gold + 0
        if bob.thirst <= 0 then
          return "mine"
        end
      end,
    },
  },
}
miners.machine = Miner

function miners.with_lodestate(owners, agents)
  local world = lode.world()
  inputs.spawn_all(world, Miner, owners, agents)
  return function()
    world:tick(DT)
  end
end

function miners.by_hand(owners)
  local mine, bank = { enter = enter }, { enter = enter }
  local home, bar = { enter = enter }, { enter = enter }
  function mine.update(bob)
    bob.energy = bob.energy - 1
    bob.thirst = bob.thirst + 1
    bob.gold = bob.gold + 1
    if bob.gold >= 3 then
      switch(bob, bank)
    elseif bob.thirst >= 10 then
      switch(bob, bar)
    elseif bob.energy <= 0 then
      switch(bob, home)
    end
  end
  function bank.update(bob)
    bob.bank = bob.bank + bob.gold
    bob.gold = 0
    switch(bob, bob.energy <= 0 and home or mine)
  end
  function home.update(bob)
    bob.energy = bob.energy + 2
    bob.gold = bob.gold + 0
    if bob.energy >= 20 then
      switch(bob, mine)
    end
  end
  function bar.update(bob)
    bob.thirst = bob.thirst - 2
    bob.gold = bob.gold + 0
    if bob.thirst <= 0 then
      switch(bob, mine)
    end
  end

  for _, bob in ipairs(owners) do
    bob.state = mine
  end
  return function()
    local all, dt = owners, DT
    for i = 1, #all do
      local bob = all[i]
      bob.state.update(bob, dt)
    end
  end
end

return miners
