-- world:record: the engine writes the trace, and this file takes it to a file or an object.
local core = require "lodestate.core"
local record_file = require "lodestate.record_file"

-- A quarter of what `lodestate inspect` can open.
local DEFAULT_MAX_BYTES = 64 * 2 ^ 20

---A recording to a path goes on in a new trace each time its file is full.
---@class lodestate.Recording
---@field world any
---@field path string? nil if the target is the user's object
---@field test (fun(agent: any): boolean)?
---@field max_bytes number
---@field target any nil once the trace has ended
---@field has_flush boolean
---@field room number? the bytes that the file may still take; nil before the first write
---@field problem string? why the recording ended early
---@field is_stopped boolean
---@field stop_engine fun()?
---@field stop_waiting fun()? set while a full file waits for the end of a tick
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
  local close_problem = self.target and self.path and self:call("close")
  problem, self.target = problem or close_problem, nil
  if problem and not self.problem then
    self.problem = ("record: cannot write %s: %s"):format(self.path or "the trace", problem)
  end
end

function Recording:end_trace()
  local stop_engine, stop_waiting = self.stop_engine, self.stop_waiting
  self.stop_engine, self.stop_waiting = nil, nil
  if stop_waiting then
    stop_waiting()
  end
  if stop_engine then
    stop_engine()
  end
  self:close()
end

---@return true? ok
---@return string? problem
function Recording:stop()
  -- `write` may call this again while it takes the last line.
  if not self.is_stopped then
    self.is_stopped = true
    self.stop_observing()
    self:end_trace()
  end
  if self.problem then
    return nil, self.problem
  end
  return true
end

---A failure ends the recording. It is raised only where it goes to `on_error`, and not to the game.
function Recording:report_failure()
  self:stop()
  if core.has_on_error(self.world) then
    error(self.problem, 0)
  end
end

---@param text string
function Recording:write(text)
  if not self.target then
    return
  end
  local problem = self:call("write", text) or self.has_flush and self:call("flush")
  if problem then
    self:close(problem)
    return self:report_failure()
  end
  -- A trace begins with every agent. If that alone fills the file, each tick would need a new one.
  self.room = (self.room or math.max(self.max_bytes, 2 * #text)) - #text
  if self.room <= 0 and self.stop_engine and not self.stop_waiting then
    self.stop_waiting = self.world:observe {
      ticked = function()
        self:go_on_in_new_file()
      end,
    }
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

---The folder of the script that Lua was started with. Paths in the trace are relative to it.
---@return string?
local function game_folder()
  local arguments = rawget(_G, "arg")
  local script = type(arguments) == "table" and arguments[0]
  if type(script) ~= "string" then
    return nil
  end
  return script:match("^(.*)[/\\]") or os and os.getenv and os.getenv("PWD")
end

---@param target any
function Recording:begin_trace(target)
  self.target, self.has_flush, self.room = target, has_method(target, "flush"), nil
  local ok, stop_engine, has_begun = pcall(core.start_recording, self.world, function(text)
    self:write(text)
  end, self.test, game_folder())
  self.stop_engine = ok and stop_engine or nil
  if self.is_stopped then
    self:end_trace()
  elseif not (ok and has_begun) then
    self:stop()
    error(ok and "record: the recording did not begin, since a function failed" or stop_engine, 0)
  end
end

function Recording:go_on_in_new_file()
  self:end_trace()
  if self.is_stopped then
    return
  end
  local file, problem
  if not self.problem then
    file, problem = record_file.open(self.path, self.path .. ".earlier")
  end
  if file then
    return self:begin_trace(file)
  end
  self.problem = self.problem or ("record: cannot write " .. tostring(problem))
  self:report_failure()
end

---A new file must not ask the user's test about the same agent again.
---@param test fun(agent: any): any
---@return fun(agent: any): boolean
local function asking_once(test)
  local answers = setmetatable({}, { __mode = "k" })
  return function(agent)
    if answers[agent] == nil then
      answers[agent] = false -- This stays if the test raises an error.
      answers[agent] = not not test(agent)
    end
    return answers[agent]
  end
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

---@param target any
---@param options any
---@return string? problem
local function check_arguments(target, options)
  local is_path = type(target) == "string"
  if is_path and target:find("\0", 1, true) or not (is_path or has_method(target, "write")) then
    return "the path must be a string without NUL, or an object with `write`, got " .. type(target)
  elseif type(options) ~= "table" then
    return "the options must be a table, got " .. type(options)
  end
  for key in pairs(options) do
    if key ~= "agents" and key ~= "max_bytes" then
      return ('unknown option "%s" (the options: agents, max_bytes)'):format(tostring(key))
    end
  end
  local agents, max_bytes = options.agents, options.max_bytes
  if agents ~= nil and type(agents) ~= "table" and type(agents) ~= "function" then
    return "`agents` must be a list of agents or a function, got " .. type(agents)
  elseif max_bytes ~= nil and not (type(max_bytes) == "number" and max_bytes > 0) then
    return "`max_bytes` must be a number above 0, got " .. tostring(max_bytes)
  elseif max_bytes and not is_path then
    return "`max_bytes` needs a path, since only then can the trace go on in a new file"
  end
  return nil
end

---Writes a trace of the world, until the function that it returns is called or the world is closed.
---@param world any
---@param target any a path, or an object with `write`
---@param options any
---@return fun(): true?, string? stop
return function(world, target, options)
  world:ticks() -- A closed world fails here, before any file is moved.
  options = options == nil and {} or options
  local problem, test = check_arguments(target, options), nil
  if not problem and type(options.agents) == "table" then
    test, problem = test_for_list(world, options.agents)
  elseif not problem and options.agents then
    test = asking_once(options.agents)
  end
  if problem then
    error("record: " .. problem, 2)
  end
  local path = type(target) == "string" and target or nil
  if path then
    target, problem = record_file.open(path, path .. ".old")
    if not target then
      error("record: cannot write " .. tostring(problem), 2)
    end
  end
  local recording = setmetatable({
    world = world,
    path = path,
    test = test,
    max_bytes = path and (options.max_bytes or DEFAULT_MAX_BYTES) or math.huge,
    is_stopped = false,
  }, Recording)
  local function stop()
    return recording:stop()
  end
  recording.stop_observing = world:observe { closed = stop }
  recording:begin_trace(target)
  return stop
end
