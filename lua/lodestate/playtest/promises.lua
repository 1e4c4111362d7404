-- The promises `always` and `eventually`: how they are read, and how an agent is held to them.
local expression = require "lodestate.playtest.expression"
local options = require "lodestate.playtest.options"

local promises = {}

local EVENTUALLY = {
  name = "a string",
  after = "an expression or a function",
  reaches = "an expression or a function",
  within = "a number from 0 to 1e9",
}

---A promise of one agent in one game.
---@class lodestate.playtest.Promise
---@field kind "always"|"eventually"
---@field name string
---@field key string
---@field agent lodestate.Agent
---@field holds lodestate.Test what must be true, or come true
---@field after lodestate.Test?
---@field within number?
---@field since integer? the frame from which `within` counts

---Calls `visit` for the items of a list, and then for those with names, in a fixed order.
---@param what string
---@param given table
---@param visit fun(promise: any, name: string?, number: integer?)
local function each_promise(what, given, visit)
  local named = {}
  for key, promise in pairs(given) do
    if type(key) == "string" then
      named[key] = promise
    elseif type(key) ~= "number" or key < 1 or key > #given then
      options.refuse("%s must be a list of promises, or a map by name", what)
    end
  end
  for number, promise in ipairs(given) do
    visit(promise, nil, number)
  end
  for _, name in ipairs(options.sorted_keys(named)) do
    visit(named[name], name)
  end
end

---The agent itself says which names are unknown.
---@param text string an expression, or the name of a state
---@param agent lodestate.Agent
---@return lodestate.Test
local function compile(text, agent)
  if not pcall(agent.get, agent, text) and pcall(agent.is, agent, text) then
    return function(_, each)
      return each:is(text)
    end
  end
  local function ask(method, name)
    local is_known, problem = pcall(agent[method], agent, name)
    if not is_known then
      error(problem, 0)
    end
  end
  local read = expression.read(text)
  for _, name in ipairs(read.names) do
    ask("get", name)
  end
  for _, question in ipairs(read.questions) do
    ask(question[1], question[2])
  end
  local value = read.value
  if type(value(agent)) ~= "boolean" and not text:find("fading") then
    error("it must be true or false", 0)
  end
  return function(_, each)
    return value(each)
  end
end

---@param given lodestate.PlaytestOptions
---@param agent lodestate.Agent
---@param compiled table<string, lodestate.Test> the expressions of earlier games
---@return lodestate.playtest.Promise[]
function promises.read(given, agent, compiled)
  local list = {}
  local function test_for(name, test)
    local what = ('the promise "%s"'):format(name)
    options.check_value(what, test, "an expression or a function")
    if type(test) == "string" and not compiled[test] then
      local is_read, result = pcall(compile, test, agent)
      compiled[test] = is_read and result or options.refuse("%s: %s", what, result)
    end
    return compiled[test] or test
  end
  local function add(kind, name, holds)
    local promise = { kind = kind, name = name, key = kind .. #list, agent = agent }
    promise.holds = test_for(name, holds)
    table.insert(list, promise)
    return promise
  end
  each_promise("always", given.always or {}, function(test, name, number)
    add("always", name or type(test) == "string" and test or "always " .. number, test)
  end)
  each_promise("eventually", given.eventually or {}, function(fields, name, number)
    local what = "eventually " .. (name or number)
    options.check_fields(what, fields, EVENTUALLY)
    if not (fields.reaches and fields.within) then
      options.refuse("%s needs `reaches` and `within`", what)
    end
    local text = type(fields.reaches) == "string"
      and ("%s within %g s"):format(fields.reaches, fields.within)
    local promise = add("eventually", fields.name or name or text or what, fields.reaches)
    promise.after = fields.after and test_for(promise.name, fields.after)
    promise.within, promise.since = fields.within, not fields.after and 0 or nil
  end)
  return list
end

---@param promise lodestate.playtest.Promise
---@param game lodestate.playtest.Game
---@param is_tick_over boolean
---@return any is_kept so far
function promises.is_kept(promise, game, is_tick_over)
  local agent = promise.agent
  local owner = agent:owner()
  if promise.kind == "always" then
    return promise.holds(owner, agent)
  end
  if not promise.since and promise.after and promise.after(owner, agent) then
    promise.since = game.frame
  end
  if promise.since and promise.holds(owner, agent) then
    promise.since = nil
  end
  local waited = is_tick_over and promise.since and (game.frame - promise.since) * game.dt
  return not waited or waited < promise.within - 1e-9
end

return promises
