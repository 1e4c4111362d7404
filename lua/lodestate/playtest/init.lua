-- lode.playtest: a robot that searches for input that breaks a machine. See docs/playtest.md.
local Coverage = require "lodestate.playtest.coverage"
local Game = require "lodestate.playtest.game"
local Random = require "lodestate.playtest.random"
local Robot = require "lodestate.playtest.robot"
local checks = require "lodestate.playtest.checks"
local options = require "lodestate.playtest.options"
local report = require "lodestate.playtest.report"
local search = require "lodestate.playtest.search"
local survey = require "lodestate.playtest.survey"

---What all the games of one playtest share.
---@class lodestate.playtest.Test
---@field machine lodestate.Machine
---@field given lodestate.PlaytestOptions
---@field options lodestate.PlaytestOptions with those that `setup` gave in the first game
---@field setup fun(world: lodestate.World, seed: integer): ...
---@field dt number
---@field agent_names string[]
---@field surveys table<lodestate.Machine|integer, lodestate.playtest.Survey>
---@field compiled table<string, lodestate.Test>
---@field robot lodestate.playtest.Robot
---@field coverage lodestate.playtest.Coverage
---@field work number the frames that have been played, and a share for each game and input
---@field saves { tried: integer, refused: integer }
---@field random lodestate.playtest.Random what `math.random` draws from
---@field seed_lua fun(seed: integer) Lua's own `math.randomseed`
---@field is_hasty boolean? whether to try only a few ways out for an agent that seems stuck
---@field recorder fun(world: lodestate.World)?
local Test = {}
Test.__index = Test

---@param machine lodestate.Machine
---@return lodestate.playtest.Survey
function Test:survey(machine)
  if not self.surveys[machine] then
    self.surveys[machine] = survey.new(machine, #self.surveys + 1)
    table.insert(self.surveys, self.surveys[machine])
  end
  return self.surveys[machine]
end

---@param handle lodestate.Agent
---@return lodestate.playtest.Place leaf
function Test:place_of(handle)
  local found = self:survey(handle:machine())
  return found.places[handle:state()] or found.top
end

---Each game has its own options, since functions in `playtest` may use the locals of `setup`.
---@param globals table what `setup` gave
---@return lodestate.PlaytestOptions
function Test:options_with(globals)
  local merged = { inputs = {}, dt = rawget(globals, "dt") }
  for _, source in ipairs { rawget(globals, "playtest") or {}, self.given } do
    if not self.options then
      options.check(source)
    end
    for key, value in pairs(source) do
      merged[key] = value
    end
  end
  return merged
end

---A script that keeps `math.random` in a local variable gets Lua's own generator. That is seeded
---only when it proves necessary, since its state cannot be put back.
---@param plan lodestate.playtest.Plan
---@return lodestate.playtest.Random
function Test:seed_handlers(plan)
  if plan.seeds_lua then
    self.seed_lua(plan.seed)
  end
  self.random = Random.new(plan.seed)
  return self.random
end

---Runs `action` with a `math.random` that repeats, and puts the real one back whatever happens.
---@param action fun(): any
---@param is_quiet boolean whether `print` does nothing
---@return any
function Test:isolate(action, is_quiet)
  local function nothing() end
  local function random(low, high)
    return self.random:draw(low, high)
  end
  local love_math = (rawget(_G, "love") or {}).math or {}
  local swaps = {
    { math, "random", random },
    { math, "randomseed", nothing },
    { love_math, "random", random },
    { _G, "print", is_quiet and nothing or print },
  }
  local function swap_all()
    for _, swap in ipairs(swaps) do
      local old = rawget(swap[1], swap[2])
      rawset(swap[1], swap[2], swap[3])
      swap[3] = old
    end
  end
  self.seed_lua = math.randomseed
  swap_all()
  local has_run, result = pcall(action)
  swap_all()
  if not has_run then
    error(result, 0)
  end
  return result
end

---Sets a game up once, to learn its options and agents and to find mistakes in them.
function Test:prepare()
  local game = Game.new(self, { seed = 1, dt = 1 }, function() end)
  self.options, self.dt = game.options, game.options.dt or (1 / 60)
  for _, state in ipairs(self.options.may_stay or {}) do
    local states = self:survey(self.machine).description.states
    if not states[state] then
      local name = tostring(state)
      options.refuse('may_stay: unknown state "%s"%s', name, options.hint(name, states))
    end
  end
  for index, agent in ipairs(game.agents) do
    self.agent_names[index] = tostring(agent)
  end
  self.robot:meet(game)
  game.world:close()
end

---@param machine any
---@param given lodestate.PlaytestOptions?
---@param plan lodestate.playtest.Plan? the one game to play, from a failure's script
---@return lodestate.PlaytestReport
return function(machine, given, plan)
  if type(machine) ~= "userdata" or not machine.describe then
    options.refuse("the first argument must be a machine, not %s", type(machine))
  elseif not (rawget(_G, "load") or rawget(_G, "loadstring")) then
    options.refuse("it needs Lua's `load`, which this host has taken away")
  elseif plan ~= nil and not (type(plan) == "table" and plan.seed and plan.dt) then
    options.refuse("the third argument must be a game from a failure's script")
  end
  given = given or {}
  options.check(given)
  local test = { machine = machine, given = given, surveys = {}, compiled = {}, agent_names = {} }
  test.work, test.saves = 0, { tried = 0, refused = 0 }
  test.robot, test.coverage = Robot.new(test), Coverage.new(test)
  test.setup = given.setup
    or function(world, seed)
      return world:spawn(machine, {}, { seed = seed })
    end
  setmetatable(test, Test)
  test:isolate(function()
    test:prepare()
  end, true)
  return test:isolate(function()
    if not plan then
      return search(test)
    end
    local fault, played = checks.run(test, plan)
    return report.new(test, 0, { fault and report.failure(test, played, fault) })
  end, not plan)
end
