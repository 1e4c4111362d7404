-- Draws a trace's machines as `lodestate graph` does, and says what each box and line stands for.
local dot = require "lodestate.cli.graph.dot"
local graph = require "lodestate.cli.graph"
local output = require "lodestate.cli.output"
local trace = require "lodestate.cli.trace"

local pictures = {}

-- Graphviz can take minutes for more than these.
local MOST_STATES, MOST_LINES = 1000, 1000
local QUICK_FROM_LINES = 150
local QUICK = "\n  nslimit=1; nslimit1=1; mclimit=0.2; splines=line;\n}\n"
local DOWNWARDS = "\n  rankdir=TB; ranksep=0.3;\n}\n"

local TOO_LARGE =
  "This machine is too large to lay out. `lodestate graph --around STATE` draws a part."
local NO_GRAPHVIZ = "The whole machine is laid out by Graphviz, whose `dot` is missing or failed. "
  .. "Install it (apt install graphviz, or brew install graphviz), and run `inspect` again."

---@param holder table a machine or a state, as its line has it
---@param description table to add the same to, as `describe` gives it
---@param machine_for fun(recorded: lodestate.cli.RecordedMachine): table
local function describe_holder(holder, description, machine_for)
  description.rules, description.on, description.layers = holder.rules, {}, holder.layers and {}
  for _, item in ipairs(holder.on or {}) do
    description.on[item.message] = description.on[item.message] or {}
    local described = setmetatable({ is_function = item["function"] }, { __index = item })
    table.insert(description.on[item.message], described)
  end
  for index, layer in ipairs(holder.layers or {}) do
    description.layers[index] = { name = layer.name, machine = machine_for(layer.machine) }
  end
end

---@param recorded lodestate.cli.RecordedMachine
---@param machine_for fun(recorded: lodestate.cli.RecordedMachine): table
---@return table description with the fields of `machine:describe()` that a picture needs
local function describe(recorded, machine_for)
  local line = recorded.line
  local description = { name = line.name, start = line.start, states = {}, requests = {} }
  describe_holder(line, description, machine_for)
  for index, each in ipairs(line.states) do
    local state = { index = index, tags = each.tags or {}, edges = {}, timeline = {}, windows = {} }
    for number, to in ipairs(each.to or {}) do
      -- Before format 3, an edge does not say where it comes from.
      local via = each.via and each.via[number] or not line.start and to == each.transit
      local kind = via == true and "transit" or via and "from_tagged" or "to"
      state.edges[number] = { to = to, kind = kind, tag = via }
    end
    for number, seconds in ipairs(each.cues or {}) do
      state.timeline[number] = { seconds = seconds }
    end
    for number, window in ipairs(each.windows or {}) do
      state.windows[number] = { tag = window.tag, from = window.from or 0, to = window.to }
    end
    describe_holder(each, state, machine_for)
    state.machine = recorded
    description.states[each.name] = setmetatable(state, { __index = each })
  end
  return description
end

---@param recorded lodestate.cli.RecordedMachine
---@param way lodestate.cli.Way
---@return boolean whether an edge or an `on` item of the definition makes this move
local function is_declared(recorded, way)
  local entered = {}
  ---@type table?
  local holder = recorded.states[way.to]
  while holder do
    entered[holder.name], holder = true, recorded.states[holder.parent]
  end
  holder = recorded.states[way.from]
  for _, to in ipairs(way.cause == "request" and holder.to or {}) do
    if to == way.to then
      return true
    end
  end
  while holder and way.cause == "message" do
    for _, item in ipairs(holder.on or {}) do
      if item.message == way.name and entered[item.to] then
        return true
      end
    end
    holder = holder ~= recorded.line and (recorded.states[holder.parent] or recorded.line) or nil
  end
  return false
end

local WAY_WORDS = { change = "change", message = "on %s", request = "twin for %s" }

---@param recorded lodestate.cli.RecordedMachine
---@return table<string, table<string, table<string, true>>> words by from and to
local function undeclared_ways(recorded)
  local found = {}
  for _, way in ipairs(recorded.ways) do
    if WAY_WORDS[way.cause] and not is_declared(recorded, way) then
      found[way.from] = found[way.from] or {}
      local words = found[way.from][way.to] or {}
      found[way.from][way.to], words[WAY_WORDS[way.cause]:format(way.name)] = words, true
    end
  end
  return found
end

---@param box lodestate.cli.Box?
---@return string? name of the layer in which it is drawn
local function layer_of(box)
  return box and (box.layer or layer_of(box.parent))
end

---@param boxes lodestate.cli.Box[]
---@param found table[] to add to
---@return table[] found
local function list_states(boxes, found)
  for _, box in ipairs(boxes) do
    local state = box.state
    found[#found + 1] = state
      and {
        id = box.id,
        layer = layer_of(box),
        machine = state.machine.line.name,
        state = state.name,
      }
    list_states(box.children, found)
  end
  return found
end

---What a line stands for. Graphviz numbers its edges in the same order.
---@param line lodestate.cli.Line
---@return table
local function meaning_of(line)
  local arrow = line.arrow or {}
  return {
    kind = line.kind,
    layer = layer_of(line.to),
    from = arrow.sources or { arrow.from },
    to = arrow.to,
    message = arrow.message,
    number = arrow.number,
    isTwoWay = line.both_ways,
  }
end

---@param recorded lodestate.cli.RecordedMachine
---@return { dots: string[]?, layouts: string[]?, boxes: table[]?, lines: table[]?, note: string? }
function pictures.compose(recorded)
  if recorded.size > MOST_STATES then
    return { note = TOO_LARGE }
  end
  local machines, changes, undeclared = {}, {}, {}
  local function machine_for(each)
    if not machines[each] then
      local description, counts = describe(each, machine_for), {}
      machines[each] = {
        describe = function()
          return description
        end,
      }
      undeclared[each], changes[machines[each]] = undeclared_ways(each), counts
      for from, targets in pairs(undeclared[each]) do
        counts[from] = {}
        for to in pairs(targets) do
          counts[from][to] = 1
        end
      end
    end
    return machines[each]
  end
  local drawing, lines = graph.draw(machine_for(recorded), {}, changes, ""), {}
  if #drawing.lines > MOST_LINES then
    return { note = TOO_LARGE }
  end
  for index, line in ipairs(drawing.lines) do
    if line.kind == "change" then
      local words = undeclared[line.to.state.machine][line.arrow.from][line.arrow.to]
      line.label = { output.visible(table.concat(output.sorted_keys(words), ", ")) }
    end
    lines[index] = meaning_of(line)
  end
  local boxes, text = list_states(drawing.boxes, {}), dot(drawing)
  local is_large = #lines > QUICK_FROM_LINES
  -- A panel may be tall or wide, so a small machine is laid out in both directions.
  local dots = { text:sub(1, -4) .. (is_large and QUICK or "\n}\n") }
  dots[2] = not is_large and text:sub(1, -4) .. DOWNWARDS or nil
  return { dots = dots, boxes = boxes, lines = lines }
end

---@param read lodestate.cli.Trace
---@return string json the pictures, by the numbers of their machines
function pictures.encode(read)
  local all, drawn, texts = {}, {}, {}
  for _, recorded in ipairs(read.drawn) do
    local picture = pictures.compose(recorded)
    all[("%d"):format(recorded.number)] = picture
    if picture.dots then
      drawn[#drawn + 1], texts[#texts + 1] = picture, table.concat(picture.dots)
    end
  end
  local next_svg = (texts[1] and graph.lay_out(table.concat(texts)) or ""):gmatch("<svg.-</svg>")
  for _, picture in ipairs(drawn) do
    local layouts = {}
    for index in ipairs(picture.dots) do
      layouts[index] = next_svg()
    end
    picture.dots, picture.layouts, picture.note =
      nil, layouts, not layouts[1] and NO_GRAPHVIZ or nil
  end
  return trace.encode(all)
end

return pictures
