-- world:record(path): writes what a world does as JSON Lines. docs/inspector.md has the format.

local FORMAT = 1

-- Reasons that quote a parameter's value rarely repeat, so their memory must not grow for ever.
local MAX_REMEMBERED = 4096

-- JSON, by hand: the library depends on Lua alone, and the bytes must not depend on `pairs`.

local SEQUENCES = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^[\225-\236\238\239][\128-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

---JSON cannot hold a byte that is not UTF-8, so it is spelt \xFF.
---@param bytes string
---@return string
local function spell_stray_bytes(bytes)
  local pieces, at = {}, 1
  while at <= #bytes do
    local character
    for _, pattern in ipairs(SEQUENCES) do
      character = character or bytes:match(pattern, at)
    end
    pieces[#pieces + 1] = character or ("\\x%02X"):format(bytes:byte(at))
    at = at + (character and #character or 1)
  end
  return table.concat(pieces)
end

---@param character string
---@return string
local function escape(character)
  local byte = character:byte()
  return byte < 32 and ("\\u%04x"):format(byte) or "\\" .. character
end

---@param text string
---@return string
local function quote(text)
  if text:find("[^ !#-[%]^-~]") then
    -- Text that already looks like a spelt byte must stay distinct from one.
    text = text:gsub("\\(x[0-9A-F][0-9A-F])", "\\x5C%1"):gsub("[\128-\255]+", spell_stray_bytes)
    text = text:gsub("[^ !#-[%]^-\255]", escape)
  end
  return '"' .. text .. '"'
end

---@param value string|number|boolean|nil
---@return string
local function scalar(value)
  if type(value) == "string" then
    return quote(value)
  elseif type(value) == "number" then
    return (("%.14g"):format(value):gsub("[^%de+-]+", ".")) -- whatever the locale's point is
  end
  return value == nil and "null" or tostring(value)
end

---@param items any[]?
---@param encode fun(item: any): string
---@return string
local function list(items, encode)
  local pieces = {}
  for i, item in ipairs(items or {}) do
    pieces[i] = encode(item)
  end
  return "[" .. table.concat(pieces, ",") .. "]"
end

---Makes an encoder of tables, which leaves out the fields that are nil, false, 0 or an empty list.
---@param keys string[] the fields, in order
---@param lists table<string, fun(item: any): string>? the encoder of each list's items
---@return fun(source: table): string
local function object(keys, lists)
  return function(source)
    local pieces = {}
    for _, key in ipairs(keys) do
      local value, item = source[key], lists and lists[key]
      if value and value ~= 0 and not (item and #value == 0) then
        pieces[#pieces + 1] = '"' .. key .. '":' .. (item and list(value, item) or scalar(value))
      end
    end
    return "{" .. table.concat(pieces, ",") .. "}"
  end
end

-- Machines.

---Lua's own `<` follows the locale.
---@param a {message: string}
---@param b {message: string}
---@return boolean
local function by_message(a, b)
  local at = 1
  while at <= #a.message and a.message:byte(at) == b.message:byte(at) do
    at = at + 1
  end
  return (a.message:byte(at) or -1) < (b.message:byte(at) or -1)
end

---@param on table<string, string|true>?
---@return {message: string, to: string}[] entries those that name a state
local function message_edges(on)
  local entries = {}
  for message, to in pairs(on or {}) do
    if to ~= true then
      entries[#entries + 1] = { message = message, to = to }
    end
  end
  table.sort(entries, by_message)
  return entries
end

local encode_rule = object({ "to", "when", "after", "steady", "finished", "unless" }, {
  unless = quote,
})
local encode_on = object { "message", "to" }
local encode_state = object(
  { "name", "parent", "start", "tags", "seconds", "transit", "to", "rules", "on", "file", "line" },
  { tags = quote, to = quote, rules = encode_rule, on = encode_on }
)
local encode_machine = object({ "name", "rules", "on", "states" }, {
  rules = encode_rule,
  on = encode_on,
  states = encode_state,
})

---@param description table from machine:describe()
---@return string
local function describe(description)
  local states = {}
  for _, state in pairs(description.states) do
    local to = {}
    for i, edge in ipairs(state.edges or {}) do
      to[i] = edge.to
    end
    states[#states + 1] = setmetatable({ to = to, on = message_edges(state.on) }, { __index = state })
  end
  table.sort(states, function(a, b)
    return a.index < b.index
  end)
  return encode_machine {
    name = description.name,
    rules = description.rules,
    on = message_edges(description.on),
    states = states,
  }
end

-- The recorder.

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
---@field numbers table<string, integer> the number of each reason and why remembered, by its JSON
---@field remembered integer
---@field tracks table<any, lodestate.Track> by agent
---@field order lodestate.Track[] the same, in order of arrival
local Recorder = {}
Recorder.__index = Recorder

---@class lodestate.Track
---@field agent any
---@field id integer
---@field paused boolean
---@field active table<string, true> the requests written, and not yet ended
---@field why integer? the last one written since its last move
---@field decision integer? the why of the move in hand
---@field due integer? the tick at whose end its why must be fetched, if no decision comes first
---@field removed boolean?

function Recorder:close()
  local file = assert(self.file)
  self.file, self.tracks, self.order, self.numbers = nil, {}, {}, {}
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

---@param kind string
---@param fields string? JSON values with commas between
function Recorder:write(kind, fields)
  self:check(self.file:write('["', kind, fields and '",' or '"', fields or "", "]\n"))
end

---@param kind string
---@param track lodestate.Track
---@param ... string|number|boolean|nil
function Recorder:write_event(kind, track, ...)
  if self.needs_host then
    self.needs_host = false
    self:write("host")
  end
  local fields, values = scalar(track.id), { ... }
  for i = 1, select("#", ...) do
    fields = fields .. "," .. scalar(values[i])
  end
  self:write(kind, fields)
end

---@param kind "machine"|"reason"|"why"
---@param json string
---@return integer number by which later lines refer to it
function Recorder:define(kind, json)
  self.counts[kind] = self.counts[kind] + 1
  self:write(kind, self.counts[kind] .. "," .. json)
  return self.counts[kind]
end

---@param kind "reason"|"why"
---@param json string
---@return integer
function Recorder:define_once(kind, json)
  if not self.numbers[json] then
    if self.remembered == MAX_REMEMBERED then
      self.numbers, self.remembered = {}, 0
    end
    self.numbers[json], self.remembered = self:define(kind, json), self.remembered + 1
  end
  return self.numbers[json]
end

local encode_reason =
  object { "cause", "name", "rule", "state", "to", "priority", "verdict", "by", "tick", "text" }
local encode_why = object(
  { "subset", "length", "finished", "paused", "waiting", "candidates", "lost", "messages" },
  { candidates = scalar, lost = scalar, messages = scalar }
)

---@param track lodestate.Track
---@return integer
function Recorder:define_why(track)
  local why = track.agent:why()
  for _, key in ipairs { "candidates", "lost", "messages" } do
    for i, reason in ipairs(why[key]) do
      why[key][i] = self:define_once("reason", encode_reason(reason))
    end
  end
  why.waiting = not why.length and why.waiting -- a countdown would make every why a new one
  track.due, track.paused = nil, why.paused
  return self:define_once("why", encode_why(why))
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
    self.machines[machine] = self:define("machine", describe(machine:describe()))
  end
  self:write_event("agent", track, self.machines[machine], agent:state(), cause)
  track.active = {}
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
  local track = { agent = agent, id = agent:id(), paused = false, active = {} }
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

---@type table<string, fun(self: lodestate.Recorder, track: lodestate.Track, event: table)>
local WRITERS = {}

function WRITERS.spawned() end -- following an agent has said it all

-- A call from a handler is told later, when `write_agent` may have seen its request already.
function WRITERS.requested(self, track, event)
  if not track.active[event.name] then
    self:write_event("request", track, event.name, event.priority)
  end
  track.active[event.name], track.due = true, track.due or self.tick
end

function WRITERS.ended(self, track, event)
  self:write_event("ended", track, event.name, event.how)
  track.active[event.name], track.due = nil, track.due or self.tick
end

function WRITERS.message(self, track, event)
  self:write_event("message", track, event.name, event.handled == true)
  track.due = track.due or self.tick
end

function WRITERS.decided(self, track, event)
  if event.to then
    track.decision = self:define_why(track)
  else
    self:write_stay(track)
  end
end

function WRITERS.moved(self, track, event)
  local why = track.decision or self:define_why(track)
  self:write_event("move", track, event.to, why, event.cause, event.name or event.rule)
  track.why, track.decision, track.due = nil, nil, self.tick + 1
end

function WRITERS.oscillated(self, track, event)
  self:write_event("oscillated", track, event.from, event.to)
end

function WRITERS.restored(self, track, event)
  self:write_agent(track, event.cause)
end

function WRITERS.removed(self, track)
  self:write_event("removed", track)
  self.tracks[track.agent], track.removed = nil, true
end

---@param event table
function Recorder:observe(event)
  if event.tick > self.tick then
    self.tick, self.in_tick, self.needs_host = event.tick, true, false
    self:write("tick", scalar(self.tick) .. "," .. scalar(self.world:time()))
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
  self:check(self.file:write(('{"lodestate":"trace","format":%d}\n'):format(FORMAT)))
  self:write("tick", scalar(self.tick) .. "," .. scalar(self.world:time()))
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
    self:write("end")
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
  elseif not (io and io.open) then
    error("record: writing a trace needs Lua's io library, which this host does not provide", 2)
  end
  local agents = world:agents() -- a closed world fails here, before any file is replaced
  local file, problem = io.open(path, "wb")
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
    numbers = {},
    remembered = 0,
    tracks = {},
    order = {},
  }, Recorder)
  recorder:start(agents)
  return function()
    recorder:stop()
  end
end
