-- Reads a trace as it is written, by docs/inspector.md alone, and says what it knows of an agent.
local json = require "cjson"

local FLICKS = 705600000

local function flicks(seconds)
  return math.floor(seconds * FLICKS + 0.5)
end

local Replay = {}
Replay.__index = Replay

function Replay.new()
  return setmetatable({ text = {}, reasons = {}, whys = {}, tracks = {} }, Replay)
end

local function key_of(id)
  return type(id) == "number" and ("%d"):format(id) or id
end

local READERS = {}

function READERS:tick(_, time)
  self.tick_time, self.now = flicks(time), flicks(time)
end
READERS.jump = READERS.tick

function READERS:host()
  self.now = self.tick_time
end

function READERS:at(time)
  self.now = flicks(time)
end

function READERS:reason(number, reason)
  self.reasons[number] = reason
end

function READERS:why(number, why)
  self.whys[number] = why
end

function READERS:removed(id)
  for key in pairs(self.tracks) do
    if key == key_of(id) or key:match("^%d+") == key_of(id) then
      self.tracks[key] = nil
    end
  end
end

function READERS:agent(id, _, state)
  READERS.removed(self, id)
  self.tracks[key_of(id)] = { state = state, spent = 0, since = self.now, rate = 1, lost = {} }
end

function READERS:move(id, state)
  local track = self.tracks[key_of(id)]
  track.state, track.spent, track.since, track.why = state, 0, self.now, nil
end

function READERS:stay(id, why)
  self.tracks[key_of(id)].why = self.whys[why]
end

function READERS:clock(id, spent, rate)
  local track = self.tracks[key_of(id)]
  track.spent, track.since, track.rate = flicks(spent), self.now, rate
end

function READERS:lost(id, number, tick)
  local reason = self.reasons[number]
  self.tracks[key_of(id)].lost[reason.cause] = { reason = reason, tick = tick }
end

-- This makes it a target for world:record.
function Replay:write(text)
  self.text[#self.text + 1] = text
  for source in text:gmatch("[^\n]+") do
    local line = json.decode(source)
    local read = READERS[line[1]]
    if read then
      read(self, line[2], line[3], line[4])
    end
  end
end

local function words(holder, spent)
  local pieces = {}
  for i, piece in ipairs(holder.timed or { holder.cause and holder.text or holder.waiting }) do
    if type(piece) == "table" then
      local time = piece.since and spent - flicks(piece.since) or flicks(piece["until"]) - spent
      piece = ("%.2f"):format(math.floor(math.max(0, time) / (FLICKS / 100) + 0.5) / 100)
    end
    pieces[i] = piece
  end
  return table.concat(pieces)
end

local function describe_reason(reason, spent)
  local text = "%s %s to %s, priority %d, chance %.6f, %s: %s"
  return text:format(
    reason.cause,
    reason.name or "",
    reason.to or "",
    reason.priority or 0,
    reason.chance or 0,
    reason.verdict,
    words(reason, spent)
  )
end

local function seconds(time)
  return ("%.6f"):format(time)
end

-- A why's countdowns, its playhead and its fade, from agent:why().
local function running_parts(why)
  local parts = {}
  local function add(kind, name, left)
    parts[#parts + 1] = left and ("%s %s %s"):format(kind, name, seconds(left)) or nil
  end
  for _, window in ipairs(why.windows or {}) do
    add(window.open and "closes" or "opens", window.tag, window.left)
  end
  add("cue", why.next_cue and why.next_cue.state, why.next_cue and why.next_cue.left)
  for _, trigger in ipairs(why.triggers or {}) do
    add(trigger.cooldown and "cooldown" or "trigger", trigger.name, trigger.left)
  end
  add(
    "playhead",
    why.playhead and seconds(why.playhead.speed),
    why.playhead and why.playhead.seconds
  )
  add("fade", why.fade and why.fade.from, why.fade and why.fade.left)
  return parts
end

-- The same from a trace's why.
local function recorded_running_parts(why, spent)
  local parts = {}
  local function add(kind, name, time)
    parts[#parts + 1] = ("%s %s %s"):format(kind, name, seconds(math.max(0, time) / FLICKS))
  end
  for _, each in ipairs(why.countdowns or {}) do
    add(each.kind, each.name, flicks(each["until"] or 0) - spent)
  end
  local head = why.playhead
  if head then
    local passed = (spent - flicks(head.since or 0)) * (head.speed or 0)
    add("playhead", seconds(head.speed or 0), flicks(head.position or 0) + math.floor(passed + 0.5))
  end
  if why.fade then
    add("fade", why.fade.from, flicks(why.fade["until"]) - spent)
  end
  return parts
end

-- The parts of a why that a trace holds, as text.
function Replay.describe(why, spent)
  local facts = "%s for %.6f s, subset %s, paused %s, waiting: %s"
  local paused = tostring(why.paused or false)
  local lines = { facts:format(why.state, why.time, why.subset, paused, words(why, spent)) }
  local parts = spent and recorded_running_parts(why, spent) or running_parts(why)
  parts[#parts + 1] = "keeps " .. table.concat(why.kept or {}, " ")
  parts[#parts + 1] = why.resumed and "resumed" or nil
  for _, cut in ipairs(why.cuts or why.cut or {}) do
    parts[#parts + 1] = ("%s counts as %g"):format(cut.expression, cut.value or 0)
  end
  lines[2] = table.concat(parts, ", ")
  for _, list in ipairs { why.candidates, why.messages } do
    for _, reason in ipairs(list) do
      lines[#lines + 1] = describe_reason(reason, spent)
    end
  end
  local lost = {}
  for i, reason in ipairs(why.lost) do
    lost[i] = ("lost at %d: %s"):format(reason.tick, describe_reason(reason))
  end
  table.sort(lost)
  return table.concat(lines, "\n") .. "\n" .. table.concat(lost, "\n")
end

-- The same text for an agent such as "3" or a layer such as "3.legs", at the end of the last tick.
function Replay:describe_track(key)
  local track = self.tracks[key]
  if not (track and track.why) then
    return "nothing"
  end
  local spent = track.spent + math.floor((self.tick_time - track.since) * track.rate + 0.5)
  local why = { state = track.state, time = spent / FLICKS, lost = {} }
  for _, list in ipairs { "candidates", "messages" } do
    why[list] = {}
    for i, number in ipairs(track.why[list] or {}) do
      why[list][i] = self.reasons[number]
    end
  end
  for _, loss in pairs(track.lost) do
    table.insert(why.lost, setmetatable({ tick = loss.tick }, { __index = loss.reason }))
  end
  return Replay.describe(setmetatable(why, { __index = track.why }), spent)
end

return Replay
