-- Writes a picture in Graphviz's DOT.
local picture = require "lodestate.cli.graph.picture"

local HEADER = [[
  graph [rankdir=LR, compound=true, fontname="Helvetica", nodesep=0.22, pad=0.2];
  node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=12, height=0.4,
        color="#475569", fillcolor="#e8f0fe", margin="0.14,0.06"];
  edge [fontname="Helvetica", fontsize=10, arrowsize=0.7, color="#64748b"];]]

local LINE_STYLES = {
  transit = 'style=dashed, fontcolor="#475569"',
  rule = 'color="#1d4ed8", fontcolor="#1d4ed8"',
  message = 'color="#047857", fontcolor="#047857"',
  change = 'color="#b45309", fontcolor="#b45309"',
  twin = 'style=dotted, color="#be185d", fontcolor="#be185d"',
  member = "style=dotted, arrowhead=none",
  start = 'color="#0f172a"',
}

local BOX_STYLES = {
  start = 'shape=point, width=0.12, color="#0f172a", fillcolor="#0f172a"',
  group = 'style="dashed,filled", color="#7e22ce", fillcolor="#f5ebff", fontcolor="#581c87"',
  layer = 'style="dashed,filled", color="#0f766e", fillcolor="#f0fdfa"',
}

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["\\"] = "\\\\" }

---Graphviz reads both entities and backslashes in a label.
---@param text string
---@return string
local function escape(text)
  return (text:gsub('[&<>"\\]', ENTITIES))
end

---@param lines string[]
---@param separator string
---@return string
local function join(lines, separator)
  local escaped = {}
  for index, line in ipairs(lines) do
    escaped[index] = escape(line)
  end
  return table.concat(escaped, separator)
end

---@param box lodestate.cli.Box
---@return string
local function label_of(box)
  if not box.notes[1] then
    return ('label="%s"'):format(escape(box.title))
  end
  local format = 'label=<%s<br/><font point-size="9" color="#475569">%s</font>>'
  return format:format(escape(box.title), join(box.notes, "<br/>"))
end

---A frame inherits what its outer frame sets, so each sets everything.
---@param box lodestate.cli.Box
---@return string
local function frame_style(box)
  local format =
    'style="%s,filled"; color="%s"; fillcolor="%s"; penwidth=%d; margin=12; labeljust=l;'
  if box.kind == "layer" then
    return format:format("dashed", "#0f766e", "#f0fdfa", 1)
  end
  local fill = box.is_focus and "#fef9c3" or "#94a3b81a"
  return format:format(
    "rounded",
    box.is_final and "#475569" or "#94a3b8",
    fill,
    box.is_final and 3 or 1
  )
end

---@param out string[]
---@param boxes lodestate.cli.Box[]
---@param indent string
local function write_boxes(out, boxes, indent)
  for _, box in ipairs(boxes) do
    if box.children[1] then
      out[#out + 1] = ("%ssubgraph cluster_%s {"):format(indent, box.id)
      out[#out + 1] = ("%s  %s; %s"):format(indent, label_of(box), frame_style(box))
      write_boxes(out, box.children, indent .. "  ")
      out[#out + 1] = indent .. "}"
    else
      local style = BOX_STYLES[box.kind]
        or box.is_focus and 'fillcolor="#fde68a", penwidth=2'
        or box.is_passing and 'fillcolor="#ffffff"'
      local attributes = table.concat({ label_of(box), style or nil }, ", ")
      attributes = box.is_final and attributes .. ", peripheries=2" or attributes
      out[#out + 1] = ("%s%s [%s];"):format(indent, box.id, attributes)
    end
  end
end

---How many lines lie between the start and each box, which is about how far right it is drawn.
---@param drawing lodestate.cli.Picture
---@return table<lodestate.cli.Box, integer>
local function measure_depths(drawing)
  local onward, depths, queue = {}, {}, {}
  local function reach(box, depth)
    if box and not depths[box] then
      depths[box], queue[#queue + 1] = depth, box
      reach(box.parent, depth)
      for index, child in ipairs(box.children) do
        reach((index == 1 or child.kind == "layer") and child, depth)
      end
    end
  end
  for _, line in ipairs(drawing.lines) do
    onward[line.from] = onward[line.from] or {}
    table.insert(onward[line.from], line.to)
  end
  for index, box in ipairs(drawing.boxes) do
    reach((index == 1 or box.kind == "layer") and box, 0)
  end
  for _, box in ipairs(queue) do
    for _, target in ipairs(onward[box] or {}) do
      reach(target, depths[box] + 1)
    end
  end
  return depths
end

---DOT has no edge to a cluster. It goes to the node inside that is nearest to its other end, and
---is clipped at the border.
---@param box lodestate.cli.Box
---@param other lodestate.cli.Box the line's other end
---@param depths table<lodestate.cli.Box, integer>
---@return string id
local function anchor(box, other, depths)
  local rightmost = (depths[other] or 0) > (depths[box] or 0)
  while box.children[1] do
    local chosen = box.children[1]
    for _, child in ipairs(rightmost and box.children or {}) do
      chosen = (depths[child] or 0) >= (depths[chosen] or 0) and child or chosen
    end
    box = chosen
  end
  return box.id
end

---@param attribute "lhead"|"ltail"
---@param box lodestate.cli.Box
---@param other lodestate.cli.Box
---@return string?
local function clip(attribute, box, other)
  local has_border = box.children[1] and not picture.is_inside(other, box)
  return has_border and ("%s=cluster_%s"):format(attribute, box.id) or nil
end

---@param line lodestate.cli.Line
---@param depths table<lodestate.cli.Box, integer>
---@return string
local function line_of(line, depths)
  local attributes = { LINE_STYLES[line.kind] }
  local tail, head = line.from, line.to
  if (tail.children[1] or head.children[1]) and (depths[head] or 0) < (depths[tail] or 0) then
    tail, head = head, tail -- so that Graphviz ranks the two as `anchor` expects
    attributes[#attributes + 1] = "dir=back"
  end
  local from, to = anchor(tail, head, depths), anchor(head, tail, depths)
  attributes[#attributes + 1] = clip("ltail", tail, head)
  attributes[#attributes + 1] = clip("lhead", head, tail)
  local label = join(line.label, " \\n ")
  attributes[#attributes + 1] = label ~= "" and ('label=" %s "'):format(label) or nil
  attributes[#attributes + 1] = line.both_ways and "dir=both" or nil
  local list = attributes[1] and " [" .. table.concat(attributes, ", ") .. "]" or ""
  return ("  %s -> %s%s;"):format(from, to, list)
end

---@param drawing lodestate.cli.Picture
---@return string
return function(drawing)
  local out = { ('digraph "%s" {'):format(escape(drawing.title)), HEADER }
  out[3] = ("  ranksep=%s;"):format(#drawing.lines > 20 and "1.1" or "0.45") -- room to fan out
  write_boxes(out, drawing.boxes, "  ")
  local depths = measure_depths(drawing)
  for _, line in ipairs(drawing.lines) do
    out[#out + 1] = line_of(line, depths)
  end
  return table.concat(out, "\n") .. "\n}\n"
end
