-- Writes a picture as a Mermaid flowchart, where an edge may cross a parent's border.

local SHAPES = { state = '%s("%s")', final = '%s[["%s"]]', group = '%s>"%s"]', layer = '%s["%s"]' }
local LINKS = { transit = "-.->", twin = "-.->", member = "-.-" }

---Mermaid reads HTML, Markdown, icons and its own syntax in a label, so punctuation goes by number.
---@param text string
---@return string
local function escape(text)
  return (
    text:gsub("()(%p)", function(at, mark)
      if mark == "$" and text:sub(at + 1, at + 1) == "$" then
        -- Even by number, `$$` starts mathematics, so an invisible mark goes between the two.
        return "#36;#8288;"
      end
      local is_inside_word = mark:find("[_.-]")
        and text:sub(math.max(at - 1, 1), at + 1):find("^%w.%w$")
      return not (is_inside_word or mark == ",") and ("#%d;"):format(mark:byte()) or nil
    end)
  )
end

---@param first string?
---@param lines string[]
---@return string
local function label_of(first, lines)
  local escaped = { first and escape(first) }
  for _, line in ipairs(lines) do
    escaped[#escaped + 1] = escape(line)
  end
  if first and lines[1] then
    escaped[2] = "(" .. escaped[2]
    escaped[#escaped] = escaped[#escaped] .. ")"
  end
  return (table.concat(escaped, "<br>"):gsub("^ *$", "#32;"))
end

---@param out string[]
---@param boxes lodestate.cli.Box[]
---@param indent string
local function write_boxes(out, boxes, indent)
  for _, box in ipairs(boxes) do
    if box.children[1] then
      local title = box.title
        .. (box.notes[1] and " (" .. table.concat(box.notes, " ") .. ")" or "")
      out[#out + 1] = ('%ssubgraph %s["%s"]'):format(indent, box.id, label_of(title, {}))
      write_boxes(out, box.children, indent .. "  ")
      out[#out + 1] = indent .. "end"
    elseif box.kind == "start" then
      out[#out + 1] = ('%s%s((" "))'):format(indent, box.id)
      out[#out + 1] = ("%sstyle %s fill:#0f172a,stroke:#0f172a"):format(indent, box.id)
    else
      local shape = SHAPES[box.is_final and "final" or box.kind]
      out[#out + 1] = indent .. shape:format(box.id, label_of(box.title, box.notes))
    end
    if box.kind == "layer" then
      out[#out + 1] = ("%sstyle %s fill:#f0fdfa,stroke:#0f766e,stroke-dasharray:5 3"):format(
        indent,
        box.id
      )
    end
    out[#out + 1] = box.is_focus and ("%sstyle %s stroke-width:3px"):format(indent, box.id) or nil
  end
end

---@param drawing lodestate.cli.Picture
---@return string
return function(drawing)
  local out = { "flowchart LR" }
  write_boxes(out, drawing.boxes, "  ")
  for _, line in ipairs(drawing.lines) do
    local link = line.both_ways and "<-->" or LINKS[line.kind] or "-->"
    local label = line.label[1] and ('|"%s"|'):format(label_of(nil, line.label)) or ""
    out[#out + 1] = ("  %s %s%s %s"):format(line.from.id, link, label, line.to.id)
  end
  return table.concat(out, "\n") .. "\n"
end
