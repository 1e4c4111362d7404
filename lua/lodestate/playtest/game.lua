-- Plays one game in a world of its own, and holds it to the promises.
local Random = require "lodestate.playtest.random"
local lode = require "lodestate"
local options = require "lodestate.playtest.options"
local promises = require "lodestate.playtest.promises"

---`{ "wait", frames }`, `{ "save" }`, `{ "do", name }` for a move of the user's own, or a method of
---the agent with its arguments. `pick` stands for a value that has no literal: it is a place in
---the user's list, or the seed for the user's function. `held` repeats it during the next wait.
---@alias lodestate.playtest.Step { [integer]: any, agent: integer?, pick: integer?, held: true? }

---All that it takes to play a game again.
---@class lodestate.playtest.Plan
---@field [integer] lodestate.playtest.Step
---@field seed integer for `math.random`
---@field seeds_lua? boolean whether Lua's own generator gets the seed too
---@field dt number
---@field check? "stuck"|"frame_rate"|"save"
---@field agent? integer the one that is stuck
---@field leaf? string where it is stuck

---@class lodestate.playtest.Fault
---@field kind lodestate.PlaytestFailureKind
---@field key string the same for two faults with one cause
---@field name string
---@field message string?
---@field why lodestate.Why?

---@class lodestate.playtest.Game
---@field test lodestate.playtest.Test
---@field world lodestate.World
---@field dt number
---@field random lodestate.playtest.Random
---@field options lodestate.PlaytestOptions
---@field agents lodestate.Agent[] those that get input
---@field tested lodestate.Agent[] those of them that run the tested machine
---@field promises lodestate.playtest.Promise[]
---@field steps lodestate.playtest.Step[] so far; the last wait counts the frames that it has had
---@field held lodestate.playtest.Step[]
---@field frame integer
---@field fault lodestate.playtest.Fault?
---@field markers table<string, table>? data for the inputs that have none
---@field after_tick fun(is_edge: boolean): boolean? it gives true to end the wait
local Game = {}
Game.__index = Game

-- What a game and an input cost, in frames. Effort is counted, so that it is the same everywhere.
local GAME_COST, INPUT_COST = 100, 5

---@param kind lodestate.PlaytestFailureKind
---@param key string
---@param name string
---@param message string?
---@param agent lodestate.Agent?
function Game:fail(kind, key, name, message, agent)
  if not self.fault then
    local why = agent and agent:alive() and agent:why() or nil
    self.fault = { kind = kind, key = key, name = name, message = message, why = why }
  end
end

---Errors that come from one line count as one failure.
---@param message string
---@param name string
---@param agent lodestate.Agent?
function Game:fail_with_error(message, name, agent)
  self:fail("error", message:match("[^\n]*"):match("%S+:%d+:") or name, name, message, agent)
end

---@param is_tick_over boolean
function Game:test_promises(is_tick_over)
  local list = self.promises
  for index = 1, #list do
    local promise = list[index]
    if promise.agent:alive() then
      local has_run, result = pcall(promises.is_kept, promise, self, is_tick_over)
      if not (has_run and result) then
        local message = not has_run and tostring(result) or nil
        self:fail(promise.kind, promise.key, promise.name, message, promise.agent)
      end
    end
  end
end

---Takes what `setup` gave: agents, a list of them, or a table of globals as `populate` gives.
---@param ... any
function Game:adopt(...)
  local globals = type((...)) == "table" and (...) or {}
  local given, all = globals[1] and globals or { ... }, self.world:agents()
  self.options = self.test:options_with(globals)
  local is_given = {}
  for _, agent in ipairs(given) do
    is_given[agent] = true
  end
  for _, agent in ipairs(all) do
    if is_given[agent] or not given[1] or given[1] == globals then
      table.insert(self.agents, agent)
      self.tested[#self.tested + 1] = agent:machine() == self.test.machine and agent or nil
    end
  end
  if not self.tested[1] and not self.fault then
    options.refuse('setup must spawn an agent of "%s" in its world', self.test.machine:name())
  end
end

---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan its steps are not played
---@param wants (fun(key: string): any)? which promises to test; without it, none
---@param prepare fun(game: lodestate.playtest.Game)? called before there is any agent
---@return lodestate.playtest.Game
function Game.new(test, plan, wants, prepare)
  local self = setmetatable({ test = test, dt = plan.dt, frame = 0 }, Game)
  self.agents, self.tested, self.promises, self.steps, self.held = {}, {}, {}, {}, {}
  self.random = test:seed_handlers(plan)
  self.world = lode.world {
    on_error = function(message, agent, failure)
      local state = failure.state
        and (failure.layer and failure.layer .. "." or "") .. failure.state
      self:fail_with_error(message, failure.handler .. (state and " in " .. state or ""), agent)
    end,
  }
  test.work = test.work + GAME_COST
  if test.recorder then
    test.recorder(self.world)
  end
  if prepare then
    prepare(self)
  end
  self:adopt(test.setup(self.world, plan.seed))
  for _, agent in ipairs(wants and self.tested or {}) do
    for _, promise in ipairs(promises.read(self.options, agent, test.compiled)) do
      if wants and wants(promise.key) then
        table.insert(self.promises, promise)
      end
    end
  end
  if self.promises[1] then
    self.world:observe {
      moved = function()
        self:test_promises(false)
      end,
    }
  end
  return self
end

---@param step lodestate.playtest.Step
---@return any
function Game:value_of(step)
  local values, agent = self.options.inputs[step[2]], self.agents[step.agent or 1]
  if step.pick and type(values) == "function" then
    -- A replay may skip the function, so it must not use up the handlers' random numbers.
    self.test.random = Random.new(step.pick)
    local value = values(math.random, agent:owner(), agent)
    self.test.random = self.random
    return value
  elseif step.pick then
    return values[step.pick]
  elseif step[3] == nil and self.markers then
    return self.markers[step[2]]
  end
  return step[3]
end

---@param step lodestate.playtest.Step
function Game:give(step)
  local agent, method, name = self.agents[step.agent or 1], step[1], step[2]
  if not (agent and agent:alive()) then
    return
  elseif method == "do" then
    self.options.inputs[name](agent:owner(), agent)
  elseif method == "cancel" or method == "set_subset" then
    agent[method](agent, name)
  else
    agent[method](agent, name, self:value_of(step))
  end
end

---@param frames integer
function Game:wait(frames)
  local world, dt, held, step = self.world, self.dt, self.held, self.options.step
  local waited = { "wait", 0 }
  self.steps[#self.steps + 1], self.held = waited, {}
  for frame = 1, frames do
    for index = 1, frame > 1 and #held or 0 do
      self:give(held[index])
    end
    self.frame, waited[2] = self.frame + 1, frame
    for index = 1, step and #self.tested or 0 do
      local agent = self.tested[index]
      if step and agent:alive() then
        step(agent:owner(), agent, dt)
      end
    end
    world:tick(dt)
    self:test_promises(true)
    if self.fault or self.after_tick and self.after_tick(frame == 1 or frame == frames) then
      break
    end
  end
end

---Does nothing once the game has a fault.
---@param step lodestate.playtest.Step
function Game:play(step)
  if self.fault or step[1] == "save" then
    return
  end
  local before = self.frame
  local has_run, problem
  if step[1] == "wait" then
    has_run, problem = pcall(self.wait, self, step[2])
  else
    self.steps[#self.steps + 1], self.held[#self.held + 1] = step, step.held and step or nil
    has_run, problem = pcall(self.give, self, step)
  end
  self.test.work = self.test.work + INPUT_COST + self.frame - before
  if not has_run then
    local name = step[1] == "wait" and "step" or "the input " .. step[2]
    self:fail_with_error(tostring(problem), name, self.agents[step.agent or 1])
  end
end

---@param steps lodestate.playtest.Step[]
---@param first integer?
---@param last integer?
---@return lodestate.playtest.Game
function Game:play_all(steps, first, last)
  for index = first or 1, last or #steps do
    self:play(steps[index])
  end
  return self
end

---A plan like `plan`, with other steps.
---@param plan lodestate.playtest.Plan
---@param steps lodestate.playtest.Step[]
---@return lodestate.playtest.Plan
function Game.plan_with(plan, steps)
  local copy = { seed = plan.seed, dt = plan.dt, check = plan.check }
  copy.agent, copy.leaf, copy.seeds_lua = plan.agent, plan.leaf, plan.seeds_lua
  for index, step in ipairs(steps) do
    copy[index] = step
  end
  return copy
end

---@param agent lodestate.Agent
---@return lodestate.Agent[] handles the agent and its running layers; none if it has been removed
function Game.handles_of(agent)
  if not agent:alive() then
    return {}
  end
  local handles = agent:layers()
  table.insert(handles, 1, agent)
  return handles
end

return Game
