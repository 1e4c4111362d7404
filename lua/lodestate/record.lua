-- world:record: the engine writes the trace, and this file takes it to a file or an object.
local core = require "lodestate.core"
local record_file = require "lodestate.record_file"

---@class lodestate.Recording
---@field target any
---@field name string the path, or words for the object
---@field owns_target boolean whether it opened the file, and so must close it
---@field has_flush boolean
---@field is_open boolean
---@field is_quiet boolean while true, a failure is kept in `problem` and not raised
---@field problem string?
---@field stop_engine fun()?
---@field stop_observing fun()?
local Recording = {}
Recording.__index = Recording

---Calls a method of the target. Returning nothing counts as success, since most objects do.
---@param method string
---@param ... string
---@return string? problem
function Recording:call(method, ...)
  local ran, result, problem = pcall(self.target[method], self.target, ...)
  if not ran then
    return tostring(result)
  elseif result == false or result == nil and problem ~= nil then
    return tostring(problem or method .. " failed")
  end
  return nil
end

-- Where compiled code sees `flush` fail, LuaJIT calls it again, and the second call succeeds.
local jit = rawget(_G, "jit")
if jit then
  jit.off(Recording.call)
end

---@param problem string?
function Recording:close(problem)
  if not self.is_open then
    return
  end
  self.is_open = false
  if self.stop_observing then
    self.stop_observing()
  end
  local close_problem = self.owns_target and self:call("close")
  problem = problem or close_problem or nil
  self.problem = problem and ("record: cannot write %s: %s"):format(self.name, problem)
end

---A failure is raised once, and the engine then ends the recording while the game goes on.
---@param text string
function Recording:write(text)
  if self.is_open then
    local problem = self:call("write", text) or self.has_flush and self:call("flush")
    if problem then
      self:close(problem)
    end
  end
  if self.problem and not self.is_quiet then
    error(self.problem, 0)
  end
end

function Recording:stop()
  if self.is_quiet then -- It has stopped, or `write` calls this while it takes the last line.
    return
  end
  local was_open = self.is_open
  self.is_quiet = true
  self.stop_engine()
  self:close()
  if was_open and self.problem then
    error(self.problem, 0)
  end
end

---@param value any
---@param method string
---@return boolean
local function has_method(value, method)
  local ok, found = pcall(function()
    return value[method]
  end)
  return ok and found ~= nil
end

---@param world any
---@param list table
---@return (fun(agent: any): boolean)? test
---@return string? problem
local function test_for_list(world, list)
  local wanted, count = {}, 0
  for _ in pairs(list) do
    count = count + 1
  end
  for index = 1, count do
    local agent = list[index]
    local ok, its_world = pcall(function()
      return agent:agent() == agent and agent:world()
    end)
    if not (ok and its_world == world) then
      return nil, ("item %d of `agents` is not a living agent of this world"):format(index)
    end
    wanted[agent] = true
  end
  return function(agent)
    return wanted[agent] == true
  end
end

---@param world any
---@param options any
---@return (fun(agent: any): boolean)? test
---@return string? problem
local function test_from(world, options)
  if options ~= nil and type(options) ~= "table" then
    return nil, "the options must be a table, got " .. type(options)
  end
  for key in pairs(options or {}) do
    if key ~= "agents" then
      return nil, ('unknown option "%s"; the only one is "agents"'):format(tostring(key))
    end
  end
  local agents = options and options.agents
  if type(agents) == "table" then
    return test_for_list(world, agents)
  elseif agents ~= nil and type(agents) ~= "function" then
    return nil, "`agents` must be a list of agents or a function, got " .. type(agents)
  end
  return agents
end

---@param target any
---@return lodestate.Recording? recording
---@return string? problem
local function open(target)
  local is_path = type(target) == "string"
  local name = is_path and target or "the trace"
  if is_path and not target:find("\0", 1, true) then
    local problem
    target, problem = record_file.open(target)
    if not target then
      return nil, "cannot write " .. tostring(problem)
    end
  elseif is_path or not has_method(target, "write") then
    return nil,
      "the path must be a string without NUL, or an object with `write`, got " .. type(target)
  end
  local recording = {
    target = target,
    name = name,
    owns_target = is_path,
    has_flush = has_method(target, "flush"),
    is_open = true,
    is_quiet = true,
  }
  setmetatable(recording, Recording)
  return recording
end

---Writes a trace of the world, until the function that it returns is called or the world is closed.
---@param world any
---@param target any a path, or an object with `write`
---@param options any
---@return fun() stop
return function(world, target, options)
  world:ticks() -- A closed world fails here, before any file is replaced.
  local test, problem = test_from(world, options)
  local recording
  if not problem then
    recording, problem = open(target)
  end
  if not recording then
    error("record: " .. tostring(problem), 2)
  end
  local ok, stop_engine, has_begun = pcall(core.start_recording, world, function(text)
    recording:write(text)
  end, test)
  if not (ok and has_begun and recording.is_open) then
    recording:close()
    if not ok then
      error(stop_engine, 0)
    end
    stop_engine()
    error(recording.problem or "record: the recording did not begin, since a function failed", 2)
  end
  local function stop()
    recording:stop()
  end
  recording.stop_engine, recording.is_quiet = stop_engine, false
  recording.stop_observing = world:observe { closed = stop }
  return stop
end
