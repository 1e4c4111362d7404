-- Plays a plan again, to see whether it fails: by a promise or an error, by being stuck, at another
-- frame rate, or after a save. The search, the shrinking and a failure's script all ask here.
local Game = require "lodestate.playtest.game"
local Random = require "lodestate.playtest.random"

local checks = {}

---@alias lodestate.playtest.Check
---| fun(test: lodestate.playtest.Test, plan: lodestate.playtest.Plan): lodestate.playtest.Fault?

-- Stuck.

local ESCAPES, HASTY_ESCAPES, ESCAPE_INPUTS, ESCAPE_WAIT = 60, 2, 40, 7200

---Whether the agent moves on when `try` goes on from the plan. Its end is a way out only if `try`
---gives no input, since most machines can be killed wherever they are.
---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@param try fun(game: lodestate.playtest.Game, is_over: fun(): boolean)
---@return boolean
local function escapes(test, plan, try)
  local game = Game.new(test, plan):play_all(plan)
  local agent, has_moved = game.agents[plan.agent], false
  game.world:observe {
    moved = function(event)
      if event.agent == agent and event.from ~= event.to and agent:alive() then
        has_moved = has_moved or not test:place_of(agent).is_end
      end
    end,
  }
  local function is_over()
    return has_moved or not agent:alive() or test:place_of(agent).is_end
  end
  local count = #game.steps
  game.after_tick = is_over
  try(game, is_over)
  has_moved = has_moved or #game.steps == count + 1 and is_over()
  game.world:close()
  return has_moved
end

---@type lodestate.playtest.Check
function checks.stuck(test, plan)
  local game = Game.new(test, plan):play_all(plan)
  local agent, tries, random = game.agents[plan.agent], {}, Random.new(plan.seed)
  if game.fault or not (agent and agent:alive() and agent:state() == plan.leaf) then
    game.world:close()
    return nil
  end
  test.robot:listen(game)
  for _, handle in ipairs(Game.handles_of(agent)) do
    tries[#tries + 1] = test.coverage.exits[test:place_of(handle).key]
  end
  local message = "no input was found that moves it on, unless to its end"
  game:fail("stuck", test:place_of(agent).key, plan.leaf, message, agent)
  game.world:close()
  for number = 1, test.is_hasty and HASTY_ESCAPES or ESCAPES do
    local has_escaped = escapes(test, plan, function(next_game, is_over)
      if number % 4 == 2 then -- It tries what has worked in another game.
        next_game:play_all(tries[1] and random:pick(tries) or {})
      end
      if number > 2 then
        test.robot:play(next_game, random, ESCAPE_INPUTS, is_over)
      end
      next_game:play { "wait", number <= 3 and ESCAPE_WAIT or 1 }
    end)
    if has_escaped then
      return nil
    end
  end
  return game.fault
end

-- Frame rates.

local SLOW_FRAME = 1 / 30 + 1e-6
checks.BEAT = 1 / 6 -- It is a whole number of frames at each rate.

---@alias lodestate.playtest.Move { who: string, to: string, time: number }

---@param game lodestate.playtest.Game
---@param note fun(move: lodestate.playtest.Move)
local function log_moves(game, note)
  game.world:observe {
    moved = function(event)
      local who = (event.agent:alive() and tostring(event.agent) or "an agent")
        .. (event.layer and " " .. event.layer or "")
      note({ who = who, to = event.to, time = game.world:moment() })
    end,
  }
end

---@param move lodestate.playtest.Move?
---@return string
local function tell(move)
  return move and ("%s goes to %s at %.2f s"):format(move.who, move.to, move.time)
    or "there is no such move"
end

---The first two moves that differ by more than frames can explain.
---@param slow lodestate.playtest.Move[]
---@param fast lodestate.playtest.Move[]
---@param length number of the game, in seconds
---@return lodestate.playtest.Move?, lodestate.playtest.Move?
local function compare_rates(slow, fast, length)
  local queues, drift = {}, 0
  for side, moves in ipairs { slow, fast } do
    for _, move in ipairs(moves) do
      queues[move.who] = queues[move.who] or { {}, {}, next = 1 }
      table.insert(queues[move.who][side], move)
    end
  end
  while drift < checks.BEAT / 2 do -- With more, input meets the two games in other states.
    local first, first_queue
    for _, queue in pairs(queues) do
      for side = 1, 2 do
        local move = queue[side][queue.next]
        local lead = move and (first and first.time - move.time or 1)
        if lead and (lead > 0 or lead == 0 and move.who < first.who) then
          first, first_queue = move, queue
        end
      end
    end
    if not first or first.time + drift + SLOW_FRAME >= length then
      return nil
    end
    local a, b = first_queue[1][first_queue.next], first_queue[2][first_queue.next]
    local gap = a and b and math.abs(a.time - b.time) or math.huge
    if a and b and a.to ~= b.to and gap <= drift + SLOW_FRAME and drift > 1e-6 then
      return nil -- A close race, which an earlier difference has decided.
    elseif gap > drift + SLOW_FRAME or a.to ~= b.to then
      return a, b
    end
    drift, first_queue.next = math.max(drift, gap), first_queue.next + 1
  end
  return nil
end

---@type lodestate.playtest.Check
function checks.frame_rate(test, plan)
  local slow, fault
  for _, rate in ipairs { 30, 60, 144 } do
    local moves, at_rate = {}, Game.plan_with(plan, plan)
    at_rate.dt = 1 / rate
    local game = Game.new(test, at_rate)
    log_moves(game, function(move)
      moves[#moves + 1] = move
    end)
    for _, step in ipairs(plan) do
      game:play(step[1] == "wait" and { "wait", step[2] * math.floor(rate / 6) } or step)
    end
    slow = slow or { moves = moves, random = game.random.state, has_failed = game.fault }
    -- Handlers that draw a random number in each frame play another game, and are meant to.
    if not (fault or slow.has_failed) and game.random.state == slow.random then
      local a, b = compare_rates(slow.moves, moves, game.frame / rate)
      if a or b then
        local message = ("at 30 Hz %s, but at %d Hz %s"):format(tell(a), rate, tell(b))
        game:fail("frame_rate", "frame_rate", "the frame rate matters", message, game.tested[1])
        fault = game.fault.kind == "frame_rate" and game.fault or nil
      end
    end
    game.world:close()
  end
  return fault
end

---An input can fall on the very frame in which `update` ends something. Either result is right
---then, and the difference goes away if the input comes a little later.
---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@return boolean
function checks.is_a_tie(test, plan)
  local later = Game.plan_with(plan, plan)
  for index, step in ipairs(plan) do
    later[index] = step[1] == "wait" and { "wait", step[2] + 1 } or step
  end
  return not checks.frame_rate(test, later)
end

-- Saves.

local OWNERS = { owners = true }
local SAVE_COST = 50 -- in frames

---A `run` that is restartable begins again after a load, so its game is meant to differ.
---@param world lodestate.World
---@return lodestate.SavedWorld? saved nil if a `run` waits
local function save_exactly(world)
  local is_saved, saved = pcall(world.save, world, OWNERS)
  for _, agent in ipairs(is_saved and saved.agents or {}) do
    for index = 0, #(agent.layers or {}) do
      is_saved = is_saved and not (index == 0 and agent or agent.layers[index]).run_waiting
    end
  end
  return is_saved and saved or nil
end

---Owners may know their world, so the save goes into the same one.
---@param game lodestate.playtest.Game
---@param saved lodestate.SavedWorld
---@param empty any a snapshot from before `setup`
local function load_again(game, saved, empty)
  local world, machines, ids = game.world, {}, {}
  for _, agent in ipairs(world:agents()) do
    local machine = agent:machine()
    machines[#machines + 1] = not ids[machine] and machine or nil
    ids[agent], ids[machine] = agent:id(), true
  end
  world:rewind(empty)
  world:restore(saved, { machines = machines })
  for _, list in ipairs { game.agents, game.tested } do
    for index, agent in ipairs(list) do
      list[index] = ids[agent] and world:agent(ids[agent]) or agent
    end
  end
end

---@alias lodestate.playtest.Ending
---| { moves: lodestate.playtest.Move[], hashes: string, error: string? }

---@param first lodestate.playtest.Ending
---@param again lodestate.playtest.Ending
---@return string? difference
local function compare_endings(first, again)
  for index = 1, math.max(#first.moves, #again.moves) do
    local a, b = first.moves[index], again.moves[index]
    if not (a and b and a.who == b.who and a.to == b.to and a.time == b.time) then
      return ("without it %s, but with it %s"):format(tell(a), tell(b))
    end
  end
  if again.error or first.hashes ~= again.hashes then
    return again.error or "the owners or the agents differ"
  end
  return nil
end

---Plays from the save at `index` up to the next one, and takes that back.
---@param game lodestate.playtest.Game
---@param plan lodestate.playtest.Plan
---@param index integer
local function play_ahead_and_rewind(game, plan, index)
  local snapshot = game.world:snapshot(nil, OWNERS)
  local random, held = game.random.state, Game.plan_with(plan, game.held)
  repeat
    index = index + 1
    game:play(plan[index] or { "save" })
  until not plan[index] or plan[index][1] == "save"
  game.world:rewind(snapshot)
  game.random.state, game.held, game.fault = random, held, nil
  snapshot:close()
end

---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@param way string? what happens at each of the plan's saves
---@return lodestate.playtest.Ending
---@return lodestate.playtest.Game
local function play_with_saves(test, plan, way)
  local moves, hashes, empty = {}, {}, nil
  local game = Game.new(test, plan, nil, function(new)
    empty = new.world:snapshot()
  end)
  log_moves(game, function(move)
    moves[#moves + 1] = move
  end)
  for index, step in ipairs(plan) do
    local is_due = way and step[1] == "save" and not game.fault
    local saved = is_due and save_exactly(game.world)
    if saved and way == "a rewind" then
      local kept = moves
      moves = {}
      play_ahead_and_rewind(game, plan, index)
      moves = kept
    elseif saved then
      load_again(game, saved, empty)
    end
    test.saves.tried = test.saves.tried + (is_due and 1 or 0)
    test.saves.refused = test.saves.refused + (is_due and not saved and 1 or 0)
    test.work = test.work + (saved and SAVE_COST or 0)
    game:play(step)
    hashes[index] = game.world:hash(OWNERS) -- A difference may be gone again by the end.
  end
  local fault = game.fault
  return { moves = moves, hashes = table.concat(hashes), error = fault and fault.message }, game
end

---Plays the plan three times: as it comes, with rewinds, and with loads.
---@type lodestate.playtest.Check
function checks.save(test, plan)
  local first, plain = play_with_saves(test, plan)
  plain.world:close()
  for _, way in ipairs(first.error and {} or { "a rewind", "a save and a load" }) do
    local again, game = play_with_saves(test, plan, way)
    local difference = compare_endings(first, again)
    game.fault = nil
    if difference then
      game:fail("save", "save", "the game differs after " .. way, difference, game.tested[1])
    end
    game.world:close()
    if difference then
      return game.fault
    end
  end
  return nil
end

---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@param key string? only this fault counts
---@param prepare fun(game: lodestate.playtest.Game)?
---@return lodestate.playtest.Fault?
---@return lodestate.playtest.Plan played without what came after the fault
function checks.run(test, plan, key, prepare)
  local fault
  if plan.check then
    fault = checks[plan.check](test, plan)
  else
    local game = Game.new(test, plan, function(each)
      return each == (key or each)
    end, prepare)
    game:play_all(plan).world:close()
    fault, plan = game.fault, Game.plan_with(plan, game.steps)
  end
  return fault and fault.key == (key or fault.key) and fault or nil, plan
end

return checks
