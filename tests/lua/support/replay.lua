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
  local text = "%s %s to %s, priority %d, %s: %s"
  return text:format(
    reason.cause,
    reason.name or "",
    reason.to or "",
    reason.priority or 0,
    reason.verdict,
    words(reason, spent)
  )
end

-- The parts of a why that a trace holds, as text.
function Replay.describe(why, spent)
  local facts = "%s for %.6f s, subset %s, paused %s, waiting: %s"
  local paused = tostring(why.paused or false)
  local lines = { facts:format(why.state, why.time, why.subset, paused, words(why, spent)) }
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
