-- world:record(path): writes what a world does as JSON Lines. docs/inspector.md has the format.
local encode = require "lodestate.record_json"
local record_file = require "lodestate.record_file"

local scalar = encode.scalar

local FORMAT = 1

-- Reasons that quote a parameter's value rarely repeat, so their memory must not grow for ever.
local MAX_REMEMBERED = 8192

---@class lodestate.Recorder
---@field world any
---@field path string
---@field file file*? nil once it has stopped
---@field stop_observing function?
---@field tick integer the last tick written
---@field in_tick boolean whether that tick is still running
---@field needs_host boolean whether the next event is the first after that tick
---@field machines table<any, integer> the number of each machine written
---@field counts table<string, integer> how many machines, reasons and whys have been written
---@field spellings table<any, string> values as JSON
---@field reasons table a tree of those written; see `branch`
---@field whys table likewise
---@field remembered integer the size of those three
---@field tracks table<any, lodestate.Track> by agent
---@field order lodestate.Track[] the same, in order of arrival
local Recorder = {}
Recorder.__index = Recorder

---@class lodestate.Track
---@field agent any
---@field id string
---@field losses table<string, table> the last written of each cause
---@field paused boolean
---@field active table<string, true> the requests written, and not yet ended
---@field why integer? the last one written since its last move
---@field decision integer? the why of the move in hand
---@field due integer? the tick at whose end its why must be fetched, if no decision comes first
---@field removed boolean?

function Recorder:close()
  local file = assert(self.file)
  self.file, self.tracks, self.order = nil, {}, {}
  self:forget()
  if self.stop_observing then
    self.stop_observing()
  end
  file:close()
end

---A full disk is told once, and the game goes on without its recorder.
---@param ok any
---@param problem string?
function Recorder:check(ok, problem)
  if not ok then
    self:close()
    error(("record: cannot write %s: %s"):format(self.path, tostring(problem)), 0)
  end
end

---@param line string a JSON list, without its end
function Recorder:write(line)
  self:check(self.file:write(line, "]\n"))
end

function Recorder:write_tick()
  self:write('["tick",' .. scalar(self.tick) .. "," .. scalar(self.world:time()))
end

---@param kind string
---@param track lodestate.Track
---@param ... string|number|boolean|nil
function Recorder:write_event(kind, track, ...)
  if self.needs_host then
    self.needs_host = false
    self:write('["host"')
  end
  local line = '["' .. kind .. '",' .. track.id
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    if value and not self.spellings[value] then
      self.spellings[value], self.remembered = scalar(value), self.remembered + 1
    end
    line = line .. "," .. (self.spellings[value] or scalar(value))
  end
  self:write(line)
end

---@param kind "machine"|"reason"|"why"
---@param json string
---@return integer number by which later lines refer to it
function Recorder:define(kind, json)
  self.counts[kind] = self.counts[kind] + 1
  self:write(('["%s",%d,%s'):format(kind, self.counts[kind], json))
  return self.counts[kind]
end

function Recorder:forget()
  self.spellings, self.reasons, self.whys, self.remembered = {}, {}, {}, 0
end

---Steps down a tree that has a level for each field, which finds a repeat without encoding it.
---@param node table
---@param value any
---@return table
function Recorder:branch(node, value)
  local child = node[value or false]
  if not child then
    child = {}
    node[value or false], self.remembered = child, self.remembered + 1
  end
  return child
end

local REASON = { "cause", "name", "rule", "state", "to", "priority", "verdict", "by", "text" }
local encode_reason = encode.object(REASON)

---@param reason table
---@return integer
function Recorder:define_reason(reason)
  local node = self.reasons
  for i = 1, #REASON do
    local value = reason[REASON[i]]
    node = node[value or false] or self:branch(node, value)
  end
  node.number = node.number or self:define("reason", encode_reason(reason))
  return node.number
end

---A loss stays in an agent's why until the next of its kind, but is written once.
---@param track lodestate.Track
---@param lost table[]
function Recorder:write_losses(track, lost)
  for _, loss in ipairs(lost) do
    local last = track.losses[loss.cause]
    if not (last and last.tick == loss.tick and last.name == loss.name and last.to == loss.to) then
      track.losses[loss.cause] = loss
      self:write_event("lost", track, self:define_reason(loss), loss.tick)
    end
  end
end

local WHY = { "subset", "finished", "paused", "length", "waiting", "candidates", "messages" }
local encode_why = encode.object(WHY, { candidates = scalar, messages = scalar })

---@param track lodestate.Track
---@return integer
function Recorder:define_why(track)
  local why, node = track.agent:why(), self.whys
  why.waiting = not why.length and why.waiting -- a countdown would make every why a new one
  track.due, track.paused = nil, why.paused
  self:write_losses(track, why.lost)
  for _, key in ipairs(WHY) do
    local value = why[key]
    if type(value) == "table" then
      for i, reason in ipairs(value) do
        if key == "candidates" and (reason.cause == "change" or reason.cause == "message") then
          track.due = self.tick + 1 -- it lasts for one decision, and there may be no other
        end
        value[i] = self:define_reason(reason)
        node = self:branch(node, value[i])
      end
      value = nil
    end
    node = self:branch(node, value)
  end
  node.number = node.number or self:define("why", encode_why(why))
  return node.number
end

---@param track lodestate.Track
function Recorder:write_stay(track)
  local why = self:define_why(track)
  if why ~= track.why then
    track.why = why
    self:write_event("stay", track, why)
  end
end

---Writes all of an agent, which replaces whatever the trace has said of it.
---@param track lodestate.Track
---@param cause "found"|"spawn"|"restore"|"reload"
function Recorder:write_agent(track, cause)
  local agent = track.agent
  local machine = agent:machine()
  if not self.machines[machine] then
    self.machines[machine] = self:define("machine", encode.machine(machine:describe()))
  end
  self:write_event("agent", track, self.machines[machine], agent:state(), cause)
  track.active, track.losses = {}, {}
  for _, request in ipairs(agent:requests()) do
    track.active[request.name] = true
    self:write_event("request", track, request.name, request.priority)
  end
  track.why, track.decision = nil, nil
  self:write_stay(track)
  track.due = self.tick + 1 -- its `enter` may be yet to run
end

---@param agent any
---@param cause "found"|"spawn"
---@return lodestate.Track
function Recorder:follow(agent, cause)
  local track = { agent = agent, id = scalar(agent:id()), paused = false, active = {}, losses = {} }
  self.tracks[agent], self.order[#self.order + 1] = track, track
  self:write_agent(track, cause)
  return track
end

---An agent that sleeps or is paused makes no decision, so its why is fetched here.
function Recorder:end_tick()
  local alive = {}
  for _, track in ipairs(self.order) do
    if not track.removed then
      alive[#alive + 1] = track
      if track.due and track.due <= self.tick or track.agent:paused() ~= track.paused then
        self:write_stay(track)
      end
    end
  end
  self.order, self.in_tick, self.needs_host = alive, false, true
end

-- What to write for each kind of event. Each takes the recorder, the track and the event.
local WRITERS = {}

function WRITERS.spawned() end -- following an agent has said it all

-- A call from a handler is told later, when `write_agent` may have seen its request already.
function WRITERS.requested(recorder, track, event)
  if not track.active[event.name] then
    recorder:write_event("request", track, event.name, event.priority)
  end
  track.active[event.name], track.due = true, track.due or recorder.tick
end

function WRITERS.ended(recorder, track, event)
  recorder:write_event("ended", track, event.name, event.how)
  track.active[event.name], track.due = nil, track.due or recorder.tick
end

function WRITERS.message(recorder, track, event)
  recorder:write_event("message", track, event.name, event.handled == true)
  track.due = track.due or recorder.tick
end

function WRITERS.decided(recorder, track, event)
  if event.to then
    track.decision = recorder:define_why(track)
  else
    recorder:write_stay(track)
  end
end

function WRITERS.moved(recorder, track, event)
  local why = track.decision or recorder:define_why(track)
  recorder:write_event("move", track, event.to, why, event.cause, event.name or event.rule)
  track.why, track.decision, track.due = nil, nil, recorder.tick + 1
end

function WRITERS.oscillated(recorder, track, event)
  recorder:write_event("oscillated", track, event.from, event.to)
end

function WRITERS.restored(recorder, track, event)
  recorder:write_agent(track, event.cause)
end

function WRITERS.removed(recorder, track)
  recorder:write_event("removed", track)
  recorder.tracks[track.agent], track.removed = nil, true
end

---@param event table
function Recorder:observe(event)
  if self.remembered > MAX_REMEMBERED then
    self:forget()
  end
  if event.tick > self.tick then
    self.tick, self.in_tick, self.needs_host = event.tick, true, false
    self:write_tick()
  end
  if event.kind == "ticked" then
    self:end_tick()
  elseif self.tracks[event.agent] or event.kind == "spawned" and event.agent:alive() then
    WRITERS[event.kind](self, self.tracks[event.agent] or self:follow(event.agent, "spawn"), event)
  end
  if not self.in_tick then
    self:check(self.file:flush())
  end
end

---@param agents any[]
function Recorder:start(agents)
  self:forget()
  self:check(self.file:write(('{"lodestate":"trace","format":%d}\n'):format(FORMAT)))
  self:write_tick()
  for _, agent in ipairs(agents) do
    self:follow(agent, "found")
  end
  self.needs_host = true
  self:check(self.file:flush())

  local function observer(event)
    if self.file then
      self:observe(event)
    end
  end
  local observers = { ticked = observer }
  for kind in pairs(WRITERS) do
    observers[kind] = observer
  end
  self.stop_observing = self.world:observe(observers)
end

function Recorder:stop()
  if self.file then
    self:write('["end"')
    self:check(self.file:flush())
    self:close()
  end
end

---Writes a trace of the world to a file, until the function that it returns is called.
---@param world any
---@param path string
---@return fun() stop
return function(world, path)
  if type(path) ~= "string" or path:find("\0", 1, true) then
    error("record: the path must be a string without NUL, got " .. type(path), 2)
  end
  local agents = world:agents() -- a closed world fails here, before any file is replaced
  local file, problem = record_file.open(path)
  if not file then
    error("record: cannot write " .. tostring(problem), 2)
  end
  local recorder = setmetatable({
    world = world,
    path = path,
    file = file,
    tick = world:ticks(),
    in_tick = false,
    needs_host = false,
    machines = setmetatable({}, { __mode = "k" }),
    counts = { machine = 0, reason = 0, why = 0 },
    tracks = {},
    order = {},
  }, Recorder)
  recorder:start(agents)
  return function()
    recorder:stop()
  end
end
