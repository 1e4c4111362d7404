-- Appended to the stealth scene's main.lua by ./run.
local game = require "scene"
local floor_plan = require "level"
local player = require "player"

local TILE = require("view").TILE
local await, check, hold = player.await, player.check, player.hold
local look, pass = player.look, player.pass

local function is(number, state)
  return function()
    return game.guards[number]:is(state)
  end
end

local function edit_script(old, new)
  local text, count = love.filesystem.read("guard.lua"):gsub(old, new)
  assert(count > 0, "guard.lua does not say " .. old)
  local file = assert(io.open(love.filesystem.getSource() .. "/guard.lua", "wb"))
  file:write(text)
  file:close()
  pass(0.3)
end

local function guards_patrol()
  local guard = game.guards[1]:owner()
  pass(1)
  check("guards patrol", is(1, "patrol")() and floor_plan.distance(guard, guard.beat[1]) > 1)
  check("each shows its state", select(2, look("patrol"):gsub("patrol", "")) == #game.guards)
end

local function guards_hear_chase_and_call()
  hold("right", 2.3)
  hold("up", 0.6)
  hold("right", 0.3)
  check("nobody hears a sneak", is(1, "patrol")())
  hold("space")
  await("a guard hears a whistle", is(1, "investigate"))
  pass(0.3)
  look("whistle")
  await("he sees the player and gives chase", is(1, "chase"))
  await("another answers his call", is(4, "respond"))
  check("one out of earshot does not", is(2, "patrol")())
end

local function the_slot_holds_the_game()
  local function condition()
    return game.world:hash { owners = true } .. game.player.x
  end
  hold("p")
  hold("f9")
  check("an empty slot is reported", look("empty"):find("there is no save yet"))
  hold("f5")
  local saved = condition()
  hold("r", 1)
  game.load()
  check("a load brings back the chase", is(1, "chase")() and condition() == saved)
  pass(0.1)
  check("and the guards go on", is(4, "respond")() and not game.notice.is_error)
end

local function a_click_shows_why()
  local guard = game.guards[1]:owner()
  love.event.push("mousepressed", guard.x * TILE, guard.y * TILE, 1)
  pass(0.3)
  local text = look("chase")
  check("a click shows why", text:find("guard #1 is in chase") and text:find("not sees_player"))
end

local function saving_reloads()
  hold("p")
  local time = game.guards[1]:time()
  edit_script('to = "search"', 'to = "serch"')
  check(
    "a broken script is reported",
    look("broken"):find('guard.lua:%d+: .*did you mean "search"')
  )
  edit_script(
    '"serch", when = "not sees_player", steady = 2',
    '"search", when = "not sees_player", steady = 3'
  )
  check("a mended one is loaded", look("reloaded"):find("Reloaded guard.lua for 4 guards"))
  check("the guard carries on", is(1, "chase")() and game.guards[1]:time() == time)
  check("with the new rule", game.guards[1]:machine():describe().states.chase.rules[1].steady == 3)
  hold("p")
end

local function the_game_ends()
  await("the player is caught", function()
    return game.outcome == "Caught!"
  end)
  look("caught")
  check("no handler failed", not game.notice.is_error)
  hold("r")
  check("R starts again", not game.outcome and is(1, "patrol")())
end

-- Runs along the shortest path, by the arrow keys.
local function run_to(goal)
  local function key(name, is_down)
    love.event.push(is_down and "keypressed" or "keyreleased", name, name)
  end
  key("lshift", true)
  while floor_plan.distance(game.player, goal) > 0.5 and not game.outcome do
    local step = floor_plan.next_step(game.player, goal)
    key("left", step.x < game.player.x - 0.1)
    key("right", step.x > game.player.x + 0.1)
    key("up", step.y < game.player.y - 0.1)
    key("down", step.y > game.player.y + 0.1)
    pass(1 / 60)
  end
  for _, name in ipairs { "lshift", "left", "right", "up", "down" } do
    key(name, false)
  end
end

-- A blind dash works only at the right moment, so it is tried from several.
local function the_game_can_be_won()
  for delay = 10, 40 do
    hold("r")
    pass(delay)
    run_to(floor_plan.jewel)
    run_to { x = 10.5, y = 2.5 }
    run_to(floor_plan.door)
    if game.outcome ~= "Caught!" then
      break
    end
  end
  check("the jewel can be stolen", look("won"):find("You got away"))
end

player.play(function()
  guards_patrol()
  guards_hear_chase_and_call()
  the_slot_holds_the_game()
  a_click_shows_why()
  saving_reloads()
  the_game_ends()
  the_game_can_be_won()
end)
