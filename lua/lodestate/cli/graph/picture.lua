-- Lays out a view of a machine as boxes and lines, whatever format will draw them.
local moves = require "lodestate.cli.graph.moves"
local output = require "lodestate.cli.output"

local picture = {}

local WRAP = 32 -- bytes in a line of a label, where there is a blank to break at
local MOST_LINES = 8

---@class lodestate.cli.Box
---@field id string
---@field kind "state"|"group"|"start"|"layer"
---@field title string
---@field notes string[]
---@field children lodestate.cli.Box[]
---@field parent lodestate.cli.Box?
---@field state table? its description
---@field layer string? its name
---@field is_focus boolean?
---@field is_final boolean?
---@field is_passing boolean? it has a transit

---@class lodestate.cli.Line
---@field kind string as an arrow's, or "member" or "start"
---@field from lodestate.cli.Box
---@field to lodestate.cli.Box
---@field label string[]
---@field both_ways boolean?
---@field arrow lodestate.cli.Arrow?

---@class lodestate.cli.Picture
---@field title string
---@field boxes lodestate.cli.Box[] the outermost
---@field lines lodestate.cli.Line[]
---@field state_count integer
---@field prefix string of the ids, which keeps those of each layer apart
---@field of_state table<string, lodestate.cli.Box>
---@field is_bare boolean? the machine has no edges to draw

---@param text string?
---@param lines string[] to add to
---@return string[] lines
local function wrap(text, lines)
  local first = #lines + 1
  for word in output.visible(text or ""):gmatch("[^ ]+") do
    if #lines >= first and #lines[#lines] + #word < WRAP then
      lines[#lines] = lines[#lines] .. " " .. word
    elseif #lines - first + 1 == MOST_LINES then
      lines[#lines + 1] = "..."
      break
    else
      lines[#lines + 1] = word
    end
  end
  return lines
end

---@param state table
---@param notes string[] to add to
local function add_timeline_notes(state, notes)
  local times = {}
  for index, cue in ipairs(state.timeline or {}) do
    times[index] = moves.amount_words(cue.seconds)
  end
  if times[1] then
    wrap(("%s at %s s"):format(times[2] and "cues" or "cue", table.concat(times, ", ")), notes)
  end
  for _, window in ipairs(state.windows or {}) do
    local ending = moves.if_given(" to %s", window.to) or ""
    wrap(("%s from %s%s s"):format(window.tag, moves.amount_words(window.from), ending), notes)
  end
end

---A table without `to` takes its message and makes no move, so it has no arrow.
---@param state table
---@param notes string[] to add to
local function add_ignored_messages(state, notes)
  for _, message in ipairs(output.sorted_keys(state.on)) do
    local items = moves.items_of(state.on[message])
    for index, item in ipairs(items) do
      if not (item.to or item.is_function) then
        wrap(moves.item_label(message, item, items[2] and index) .. ": stay", notes)
      elseif item.is_function and items[2] then
        wrap(moves.item_label(message, item, index) .. ": a function", notes)
      end
    end
  end
end

---What an arrow from "any state" does not tell: the states that it spares, and the items before it.
---@param description table
---@param is_layer boolean in which a final state refuses nothing
---@return string[]
local function any_state_notes(description, is_layer)
  local finals, notes = {}, {}
  for _, state in ipairs(is_layer and {} or moves.states(description)) do
    finals[#finals + 1] = state.final and not state.parent and state.name or nil
  end
  wrap(finals[1] and "except " .. table.concat(finals, ", "), notes)
  add_ignored_messages(description, notes)
  return notes
end

---@param state table
---@param parent table?
---@return string[]
local function notes_of(state, parent)
  local inherited, own = {}, {}
  for _, tag in ipairs(parent and parent.tags or {}) do
    inherited[tag] = true
  end
  for _, tag in ipairs(state.tags) do
    own[#own + 1] = not inherited[tag] and tag or nil
  end
  local notes = wrap(table.concat(own, ", "), {})
  if state.condition and state.condition[1] then
    wrap("if request " .. table.concat(state.condition, " or "), notes)
  end
  wrap(state.when and "if " .. moves.when_words(state.when), notes)
  wrap(not state.transit and moves.unless_zero("%s s", state.seconds) or nil, notes)
  wrap(state.loop and "loop" or nil, notes)
  wrap(moves.if_given("speed %s", state.speed), notes)
  wrap(moves.if_given("fade %s s", state.fade), notes)
  wrap(state.resume and "resume" or nil, notes)
  wrap(state.final and "final" or nil, notes)
  wrap(moves.unless_zero("priority %s", state.priority), notes)
  if state.step then
    return wrap(state.step == "call" and "function" or nil, notes)
  end
  wrap(state.defer and "defer " .. table.concat(state.defer, ", "), notes)
  add_timeline_notes(state, notes)
  add_ignored_messages(state, notes)
  return wrap(state.history and "history" or nil, notes)
end

---@param drawing lodestate.cli.Picture
---@param parent lodestate.cli.Box?
---@param fields table
---@return lodestate.cli.Box
local function add_box(drawing, parent, fields)
  fields.parent, fields.children, fields.notes = parent, {}, fields.notes or {}
  local siblings = parent and parent.children or drawing.boxes
  table.insert(siblings, fields.kind == "start" and 1 or #siblings + 1, fields)
  return fields
end

---@param drawing lodestate.cli.Picture
---@param description table
---@param view lodestate.cli.View
---@return table<string, lodestate.cli.Box>
local function add_states(drawing, description, view)
  local boxes = {}
  local function box_of(state)
    boxes[state.name] = boxes[state.name]
      or add_box(drawing, state.parent and box_of(description.states[state.parent]), {
        id = drawing.prefix .. "s" .. state.index,
        kind = "state",
        state = state,
        title = output.visible(state.name),
        notes = notes_of(state, description.states[state.parent]),
        is_focus = state.name == view.focus,
        is_final = state.final,
        is_passing = state.transit ~= nil,
      })
    return boxes[state.name]
  end
  for _, state in ipairs(moves.states(description)) do
    if view.shown[state.name] then
      box_of(state)
      drawing.state_count = drawing.state_count + 1
    end
  end
  return boxes
end

---A dot and a line for the machine's start, and for each parent's.
---@param drawing lodestate.cli.Picture
---@param description table
---@param boxes table<string, lodestate.cli.Box>
local function add_starts(drawing, description, boxes)
  local function add(start, parent)
    if boxes[start] then
      local id = parent and parent.id .. "_start" or drawing.prefix .. "start"
      local point = add_box(drawing, parent, { id = id, kind = "start", title = "" })
      table.insert(drawing.lines, { kind = "start", from = point, to = boxes[start], label = {} })
    end
  end
  add(description.start)
  for _, state in ipairs(moves.states(description)) do
    add(state.start, boxes[state.name])
  end
end

---Two plain edges between the same states become one line with two heads.
---@param drawing lodestate.cli.Picture
---@param plain table<string, lodestate.cli.Line>
---@param line lodestate.cli.Line
local function add_line(drawing, plain, line)
  local key = line.kind .. line.from.id .. " " .. line.to.id
  local back = line.kind == "edge" and plain[line.kind .. line.to.id .. " " .. line.from.id]
  if back and line.from ~= line.to then
    back.both_ways = true
  elseif line.label[1] or not plain[key] then
    plain[key] = line
    table.insert(drawing.lines, line)
  end
end

---@param box lodestate.cli.Box?
---@param ancestor lodestate.cli.Box
---@return boolean
function picture.is_inside(box, ancestor)
  return box ~= nil and (box == ancestor or picture.is_inside(box.parent, ancestor))
end

---@param description table
---@param view lodestate.cli.View
---@param prefix string of the boxes' ids
---@return lodestate.cli.Picture
function picture.compose(description, view, prefix)
  local name = output.visible(description.name or "")
  local drawing = { title = name, boxes = {}, lines = {}, state_count = 0, prefix = prefix }
  local boxes, groups, plain = add_states(drawing, description, view), {}, {}
  drawing.of_state = boxes
  add_starts(drawing, description, boxes)
  local function add_arrow(index, arrow)
    local from = boxes[arrow.from]
    if not from or from.children[1] and picture.is_inside(boxes[arrow.to], from) then
      local title = from and "any state in " .. from.title or output.visible(arrow.group)
      if not groups[title] then
        local is_any = not (from or arrow.sources)
        groups[title] = add_box(drawing, from, {
          id = prefix .. "g" .. index,
          kind = "group",
          title = title,
          notes = is_any and any_state_notes(description, prefix ~= "") or nil,
        })
      end
      from = groups[title]
    end
    for _, member in ipairs(arrow.members or {}) do
      add_line(drawing, plain, { kind = "member", from = boxes[member], to = from, label = {} })
    end
    local label = wrap(arrow.label, {})
    add_line(
      drawing,
      plain,
      { kind = arrow.kind, from = from, to = boxes[arrow.to], label = label, arrow = arrow }
    )
  end
  for index, arrow in ipairs(view.arrows) do
    local state = description.states[arrow.to]
    if arrow.from == arrow.to and state.layers and not state.start then
      -- The leaf will be a frame, and no format draws a line from a frame to itself well.
      wrap((arrow.label or arrow.kind) .. ": restart", boxes[arrow.to].notes)
    else
      add_arrow(index, arrow)
    end
  end
  return drawing
end

---Adds a layer as a frame around its own picture, or without one as a box that refers to it.
---@param drawing lodestate.cli.Picture
---@param holder lodestate.cli.Box? the state that runs it
---@param layer { id: string, name: string, note: string? }
---@param inner lodestate.cli.Picture?
function picture.add_layer(drawing, holder, layer, inner)
  local title = "layer " .. output.visible(layer.name)
  local frame = add_box(drawing, holder, {
    id = layer.id,
    kind = "layer",
    layer = layer.name,
    title = title,
    notes = wrap(layer.note, {}),
  })
  if not inner then
    return
  end
  frame.children, drawing.state_count = inner.boxes, drawing.state_count + inner.state_count
  for _, box in ipairs(inner.boxes) do
    box.parent = frame
  end
  for _, line in ipairs(inner.lines) do
    table.insert(drawing.lines, line)
  end
end

return picture
