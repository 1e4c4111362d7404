-- The search: it goes on from the games that reached something new, and gathers the failures.
local Coverage = require "lodestate.playtest.coverage"
local Game = require "lodestate.playtest.game"
local Random = require "lodestate.playtest.random"
local checks = require "lodestate.playtest.checks"
local data = require "lodestate.playtest.data"
local options = require "lodestate.playtest.options"
local report = require "lodestate.playtest.report"
local shrink = require "lodestate.playtest.shrink"

local DEFAULT_GAMES, DEFAULT_WORK = 3000, 4e6 -- whichever ends first; work is in frames
local MOST_STEPS, MOST_FRAMES, MOST_FAILURES = 400, 50000, 20
local MOST_GAMES_WITH_NEW_MACHINES = 100
local IDLE_STEPS = 12 -- after so many without a move, an agent may be stuck

---@class lodestate.playtest.Search
---@field test lodestate.playtest.Test
---@field random lodestate.playtest.Random
---@field games integer
---@field failures lodestate.PlaytestFailure[]
---@field found table<string, lodestate.PlaytestFailure> by the fault's key
---@field spent table<string, number> the work of each kind of check
---@field seeds_lua boolean? set once a game has not repeated
local Search = {}
Search.__index = Search

---Leaves these inputs out, and forgets the games that gave them.
---@param names string[]
---@return boolean has_any
function Search:leave_out(names)
  for _, name in ipairs(names) do
    self.test.robot:leave_out(name)
    self.test.coverage = Coverage.new(self.test)
  end
  return names[1] ~= nil
end

---@param plan lodestate.playtest.Plan
---@param fault lodestate.playtest.Fault?
function Search:note(plan, fault)
  local test, known = self.test, fault and self.found[fault.key]
  if not fault or known and known.repeats then
    return
  end
  local short, repeats = plan, checks.run(test, plan, fault.key) ~= nil
  -- To show that an agent is stuck takes many games, so a first cut is made with few of them.
  for _, is_hasty in ipairs(repeats and { plan.check == "stuck", false } or {}) do
    test.is_hasty = is_hasty
    short, fault = shrink(test, plan, fault)
    test.is_hasty = false
    repeats = checks.run(test, short, fault.key) ~= nil
    if repeats or not is_hasty then
      break
    end
  end
  if not (repeats or self.seeds_lua) then
    self.seeds_lua, test.coverage = true, Coverage.new(test)
  end
  local is_a_tie = plan.check == "frame_rate" and checks.is_a_tie(test, short)
  local missed = repeats and data.missed(test, short, fault) or data.named(test, plan)
  if self:leave_out(missed) or is_a_tie or known and not repeats then
    return
  end
  local failure = report.failure(test, short, fault)
  failure.game, failure.cut_from, failure.repeats = self.games, report.count_inputs(plan), repeats
  local index = 1
  while self.failures[index] ~= known do
    index = index + 1
  end
  self.failures[index], self.found[fault.key] = failure, failure
end

---Runs a check, unless its kind has had its share of the effort.
---@param plan lodestate.playtest.Plan
function Search:check(plan)
  local test, kind = self.test, plan.check or ""
  local before, spent = test.work, self.spent[kind] or 0
  if spent <= before / 5 then
    self:note(plan, (checks.run(test, plan)))
    self.spent[kind] = spent + test.work - before
  end
end

---@param game lodestate.playtest.Game
---@param watch lodestate.playtest.Watch
---@param played lodestate.playtest.Plan
---@return lodestate.playtest.Plan? suspect
function Search:find_idle(game, watch, played)
  local test = self.test
  local number = self.random:draw(#game.agents)
  local agent, was_left = game.agents[number], false
  local last = watch.last_moves[agent]
  if not (last and agent:alive() and #played - last.step >= IDLE_STEPS) then
    return nil
  end
  for _, handle in ipairs(Game.handles_of(agent)) do
    was_left = was_left or test.coverage.exits[test:place_of(handle).key] ~= nil
  end
  for _, state in ipairs(agent:machine() == test.machine and test.options.may_stay or {}) do
    was_left = was_left and not agent:is(state)
  end
  local place, plan = test:place_of(agent), Game.plan_with(played, played)
  plan.check, plan.agent, plan.leaf = "stuck", number, agent:state()
  return was_left and not (place.is_end or self.found[place.key]) and plan or nil
end

---@param played lodestate.playtest.Plan
function Search:check_frame_rates(played)
  local plan = Game.plan_with(played, played)
  plan.check, plan.dt = "frame_rate", checks.BEAT
  for index, step in ipairs(played) do
    local beats = step[1] == "wait" and math.ceil(step[2] * played.dt / checks.BEAT - 1e-6)
    plan[index] = beats and { "wait", math.max(1, math.min(beats, 360)) } or step
  end
  self:check(plan)
end

---@param played lodestate.playtest.Plan
function Search:check_saves(played)
  local plan = Game.plan_with(played, {})
  plan.check = "save"
  for _, step in ipairs(played) do
    plan[#plan + 1] = self.random:draw(3) == 1 and { "save" } or nil
    plan[#plan + 1] = step
  end
  self:check(plan)
end

---@param game lodestate.playtest.Game
---@return boolean
function Search:is_over(game)
  if #game.steps >= MOST_STEPS or game.frame >= MOST_FRAMES then
    return true
  end
  for _, agent in ipairs(game.agents) do
    if agent:alive() and not self.test:place_of(agent).is_end then
      return false
    end
  end
  return self.random:draw(4) == 1 -- The dead get some input too.
end

function Search:play_game()
  local test, random = self.test, self.random
  local coverage = test.coverage
  local start = random:draw(8) > 1 and coverage:choose(random)
  local plan = start and start.plan
    or { seed = random:draw(1e6), dt = test.dt, seeds_lua = self.seeds_lua }
  local goal_count = coverage.goal_count
  local watch ---@type lodestate.playtest.Watch
  local game = Game.new(test, plan, function(key)
    return not (self.found[key] and self.found[key].repeats)
  end, function(new)
    watch = coverage:watch(new, plan, function()
      test.robot:listen(new)
    end)
  end)
  game:play_all(plan)
  watch.is_live = true
  test.robot:play(game, random, random:pick { 4, 12, 12, 40 }, function()
    return self:is_over(game)
  end)
  local played = Game.plan_with(plan, game.steps)
  local idle = not game.fault and self:find_idle(game, watch, played)
  game.world:close()
  if coverage.goal_count > goal_count and self:leave_out(data.named(test, played)) then
    return
  elseif game.fault then
    return self:note(played, game.fault)
  elseif idle then
    self:check(idle)
  end
  if test.options.frame_rates and not self.found.frame_rate and coverage == test.coverage then
    self:check_frame_rates(played)
  end
  if test.options.saves and not self.found.save and coverage == test.coverage then
    self:check_saves(played)
  end
end

---@param test lodestate.playtest.Test
---@return lodestate.PlaytestReport
return function(test)
  local given = test.options
  local self = { test = test, games = 0, failures = {}, found = {}, spent = {} }
  self.random = Random.new(math.floor(given.seed or 1))
  setmetatable(self, Search)
  local began, with_new_machines = given.seconds and os.clock(), 0
  repeat
    self.games = self.games + 1
    local machine_count = #test.surveys
    self:play_game()
    with_new_machines = with_new_machines + (#test.surveys > machine_count and 1 or 0)
    if with_new_machines > MOST_GAMES_WITH_NEW_MACHINES then
      options.refuse("each game has new machines; build them once, outside setup")
    end
    local done = math.max(self.games / DEFAULT_GAMES, test.work / DEFAULT_WORK)
    if given.games or began then
      done = self.games / (given.games or math.huge)
      done = math.max(done, began and (os.clock() - began) / given.seconds or 0)
    end
    local status = { games = self.games, done = math.min(done, 1), failures = self.failures }
    local is_stopped = given.progress and given.progress(status) == true
  until done >= 1 or is_stopped or #self.failures >= MOST_FAILURES
  return report.new(test, self.games, self.failures)
end
