-- Cuts a graph down to a tag, a subset, or the neighbourhood of a state.
local output = require "lodestate.cli.output"

local cut = {}

---@class lodestate.cli.View
---@field shown table<string, boolean> leaves
---@field arrows lodestate.cli.Arrow[]
---@field focus string?

---@param list string[]
---@return table<string, boolean>
local function set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

---Refuses the names that the machine lacks.
---@param description table
---@param args { around: string?, tag: string?, subset: string? }
function cut.verify(description, args)
  output.require_known("state", args.around, description.states)
  output.require_known("tag", args.tag, set_of(description.tags))
  output.require_known("subset", args.subset, description.subsets)
end

---@param description table
---@param args table
---@return table<string, string[]> leaves that pass the filters, under each state
local function leaves_under(description, args)
  local allowed = args.subset and set_of(description.subsets[args.subset].states)
  local under = {}
  for _, name in ipairs(output.sorted_keys(description.states)) do
    local state = description.states[name]
    local passes = (not allowed or allowed[name]) and (not args.tag or set_of(state.tags)[args.tag])
    local holder = not state.start and (passes or name == args.around) and state
    while holder do
      under[holder.name] = under[holder.name] or {}
      table.insert(under[holder.name], name)
      holder = description.states[holder.parent]
    end
  end
  return under
end

---@param names string[]?
---@param set table<string, any>
---@return string[] those in the set
local function among(names, set)
  local found = {}
  for _, name in ipairs(names or {}) do
    found[#found + 1] = set[name] and name or nil
  end
  return found
end

---One move further from the focus. A tag's group stands for its members, which stay out.
---@param view lodestate.cli.View
---@param arrows lodestate.cli.Arrow[]
---@param under table<string, string[]>
---@return boolean grown
local function widen(view, arrows, under)
  local inner, grown = set_of(output.sorted_keys(view.shown)), false
  view.arrows = {}
  for _, arrow in ipairs(arrows) do
    arrow.members = among(arrow.sources, inner)
    local leaves = #among(under[arrow.from], inner) + #arrow.members
    if leaves > 0 or among(under[arrow.to], inner)[1] or not (arrow.from or arrow.sources) then
      view.arrows[#view.arrows + 1] = arrow
      for _, name in ipairs { arrow.to, arrow.from } do
        for _, leaf in ipairs(among(under[name], inner)[1] and {} or under[name]) do
          view.shown[leaf], grown = true, true
        end
      end
    end
  end
  return grown
end

---@param description table
---@param arrows lodestate.cli.Arrow[]
---@param args { around: string?, depth: integer?, tag: string?, subset: string? }
---@return lodestate.cli.View
function cut.apply(description, arrows, args)
  local under, kept = leaves_under(description, args), {}
  for _, arrow in ipairs(arrows) do
    local has_source = under[arrow.from] or among(arrow.sources, under)[1]
    if under[arrow.to] and (has_source or not (arrow.from or arrow.sources)) then
      kept[#kept + 1] = arrow
    end
  end
  if not args.around then
    local shown = {}
    for name in pairs(under) do
      shown[name] = not description.states[name].start or nil
    end
    return { shown = shown, arrows = kept }
  end
  local view = { shown = set_of(under[args.around] or {}), arrows = {}, focus = args.around }
  for _ = 1, args.depth or 1 do
    if not widen(view, kept, under) then
      break
    end
  end
  return view
end

return cut
