-- Writes a picture in Graphviz's DOT.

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

---@param out string[]
---@param boxes lodestate.cli.Box[]
---@param indent string
local function write_boxes(out, boxes, indent)
  for _, box in ipairs(boxes) do
    if box.children[1] then
      local fill = box.is_focus and "#fef9c3" or "#94a3b81a"
      local style = 'style="rounded,filled"; color="#94a3b8"; fillcolor="'
        .. fill
        .. '"; margin=12;'
      out[#out + 1] = ("%ssubgraph cluster_%s {"):format(indent, box.id)
      out[#out + 1] = ("%s  %s; %s"):format(indent, label_of(box), style)
      write_boxes(out, box.children, indent .. "  ")
      out[#out + 1] = indent .. "}"
    else
      local style = BOX_STYLES[box.kind]
        or box.is_focus and 'fillcolor="#fde68a", penwidth=2'
        or box.is_passing and 'fillcolor="#ffffff"'
      local attributes = table.concat({ label_of(box), style or nil }, ", ")
      out[#out + 1] = ("%s%s [%s];"):format(indent, box.id, attributes)
    end
  end
end

---@param box lodestate.cli.Box?
---@param ancestor lodestate.cli.Box
---@return boolean
local function is_inside(box, ancestor)
  return box ~= nil and (box == ancestor or is_inside(box.parent, ancestor))
end

---DOT has no edge to a cluster: it goes to a node inside, and is clipped at the border.
---@param box lodestate.cli.Box
---@param other lodestate.cli.Box the line's other end
---@param clip "lhead"|"ltail"
---@param attributes string[]
---@return string id
local function anchor(box, other, clip, attributes)
  if box.children[1] and not is_inside(other, box) then
    attributes[#attributes + 1] = ("%s=cluster_%s"):format(clip, box.id)
  end
  while box.children[1] do
    box = box.children[clip == "lhead" and #box.children or 1]
  end
  return box.id
end

---@param line lodestate.cli.Line
---@return string
local function line_of(line)
  local attributes = { LINE_STYLES[line.kind] }
  local from = anchor(line.from, line.to, "ltail", attributes)
  local to = anchor(line.to, line.from, "lhead", attributes)
  local label = join(line.label, " \\n ")
  if line.from.children[1] and is_inside(line.to, line.from) then
    label = ("anywhere in %s: \\n %s"):format(escape(line.from.title), label)
    from = line.from.children[#line.from.children].kind == "start" and line.from.id .. "_start"
      or from
  end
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
  for _, line in ipairs(drawing.lines) do
    out[#out + 1] = line_of(line)
  end
  return table.concat(out, "\n") .. "\n}\n"
end
