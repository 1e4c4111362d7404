-- Plans what happens at set times in a state: its cues and its windows.
local problems = require "lodestate.definition.problems"
local schema = require "lodestate.definition.schema"

local quote, time = problems.quote, schema.time

local timeline = {}

---The one or two items of a table such as `{ 0.2, strike }`.
---@param reader lodestate.Reader
---@param site lodestate.Site
---@param value any
---@param field string
---@param example string
---@return any[]? items nil after a mistake
local function read_pair(reader, site, value, field, example)
  if type(value) ~= "table" then
    return reader:refuse(site, field, "a table such as " .. example, value)
  end
  local mistakes = #reader.mistakes
  local items = reader:list(site, value, field, example)
  if items[3] ~= nil then
    local text = ("%s must be a table such as %s, but has %d items"):format(field, example, #items)
    reader:complain(site, "type", field, text)
  end
  return #reader.mistakes == mistakes and items or nil
end

---@param planner lodestate.Planner
---@param outer lodestate.Site
---@param cues table
---@param state string
function timeline.cues(planner, outer, cues, state)
  local reader = planner.reader
  local list = reader:inside(outer, "timeline")
  if type(cues[1]) == "number" or type(cues[1]) == "string" then
    local text = "timeline must be a list of cues, each in its own braces: { { 0.2, strike } }"
    return reader:complain(list, "type", "timeline", text)
  end
  for index, cue in ipairs(reader:list(list, cues, "timeline", "{ { 0.2, strike } }")) do
    local site, field = reader:inside(list, index), "cue " .. index
    local pair = read_pair(reader, site, cue, field, "{ 0.2, strike }")
    if pair and not time.accepts(pair[1]) then
      reader:refuse(site, "the time of " .. field, time.wants, pair[1])
    elseif pair and type(pair[2]) ~= "function" then
      reader:refuse(site, "the handler of " .. field, "a function", pair[2])
    elseif pair then
      reader.places:note_function(pair[2])
      planner:add("cue", site, { state = state, seconds = pair[1], handler = pair[2] })
    end
  end
end

---@param reader lodestate.Reader
---@param site lodestate.Site
---@param span any
---@param field string
---@return number|string? from nil after a mistake
---@return number|string? to
local function read_span(reader, site, span, field)
  local pair = read_pair(reader, site, span, field, "{ 0.1, 0.3 }")
  if not pair then
    return nil, nil
  end
  local from, to = pair[1], pair[2]
  if not time.accepts(from) then
    reader:refuse(site, "the start of " .. field, time.wants, from)
  elseif to ~= nil and to ~= math.huge and not time.accepts(to) then
    reader:refuse(site, "the end of " .. field, time.wants, to)
  elseif type(to) == "number" and to <= (type(from) == "number" and from or 0) then
    local text = "%s: it must end after it starts, but is from %s to %s"
    reader:complain(site, "invalid", field, text:format(field, schema.show(from), schema.show(to)))
  else
    return from, to
  end
  return nil, nil
end

---@param planner lodestate.Planner
---@param outer lodestate.Site
---@param windows table
---@param state string
function timeline.windows(planner, outer, windows, state)
  local reader = planner.reader
  local map = reader:inside(outer, "windows")
  for _, tag in ipairs(reader:map(map, windows, "windows", "{ armoured = { 0.1, 0.3 } }")) do
    local site, value, field = reader:inside(map, tag), windows[tag], "window " .. quote(tag)
    local is_list = type(value) == "table" and type(value[1]) == "table"
    local spans = is_list and reader:list(site, value, field, "{ { 0.1, 0.2 }, { 0.4 } }")
    for index, span in ipairs(spans or { value }) do
      local place = spans and reader:inside(site, index) or site
      local from, to = read_span(reader, place, span, field)
      -- A faulty window still declares its tag, so that the tag's uses are not blamed too.
      planner:add("window", place, { state = state, tag = tag, from = from, to = to })
    end
  end
end

return timeline
