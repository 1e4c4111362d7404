-- Lists the ways in which a machine's agents move, with each `from_tagged` as one arrow.
local output = require "lodestate.cli.output"

local moves = {}

---@class lodestate.cli.Arrow
---@field kind "edge"|"transit"|"rule"|"message"|"change"|"twin"
---@field from string? a state
---@field group string? in place of `from`: the words for several states, such as "any state"
---@field sources string[]? the leaves of a tag's group
---@field members string[]? those of them to draw a line from
---@field to string
---@field label string?
---@field message string?
---@field number integer? of its rule or `on` item, within its list

---@param description table
---@return table[] states in the order of their definition
function moves.states(description)
  local states = {}
  for _, state in pairs(description.states) do
    states[#states + 1] = state
  end
  table.sort(states, function(a, b)
    return a.index < b.index
  end)
  return states
end

---@param when string|boolean|nil
---@return string?
function moves.when_words(when)
  return type(when) == "string" and when:gsub("%s+", " ") or when and "when()" or nil
end

---@param amount number|string a constant or an expression
---@return string
function moves.amount_words(amount)
  if type(amount) == "number" then
    return (amount % 1 == 0 and "%.0f" or "%g"):format(amount)
  end
  return amount:find("^[%w_]+$") and amount or "(" .. moves.when_words(amount) .. ")"
end

---@param format string with one %s
---@param amount number|string?
---@return string?
function moves.if_given(format, amount)
  return amount and format:format(moves.amount_words(amount))
end

---@param format string with one %s
---@param amount number|string?
---@return string?
function moves.unless_zero(format, amount)
  return amount ~= 0 and moves.if_given(format, amount) or nil
end

---Ends a label with what rules and the tables of `on` entries have in common.
---@param parts string[]
---@param guarded table
---@return string
local function finish_label(parts, guarded)
  if guarded.unless and guarded.unless[1] then
    parts[#parts + 1] = "unless " .. table.concat(guarded.unless, ", ")
  end
  parts[#parts + 1] = moves.unless_zero("priority %s", guarded.priority)
  parts[#parts + 1] = guarded.force and "force" or nil
  parts[#parts + 1] = moves.if_given("offset %s", guarded.offset)
  parts[#parts + 1] = moves.if_given("fade %s s", guarded.fade)
  parts[#parts + 1] = guarded.action and "action" or nil
  return table.concat(parts, ", ")
end

---@param rule table
---@return string
local function rule_label(rule)
  local parts = { moves.when_words(rule.when) }
  parts[#parts + 1] = moves.unless_zero("steady %s s", rule.steady)
  parts[#parts + 1] = moves.unless_zero("after %s s", rule.after)
  parts[#parts + 1] = rule.finished and "finished" or nil
  parts[#parts + 1] = moves.if_given("at %s", rule.at)
  parts[#parts + 1] = moves.if_given("weight %s", rule.weight)
  parts[1] = parts[1] or "at once"
  return finish_label(parts, rule)
end

---Nobody wrote the rules of a step, so only a guard is worth showing, with a short word for the
---parameter that counts the rounds.
---@param rule table
---@return string?
local function step_label(rule)
  local when = moves.when_words(rule.when)
  return when and (when:gsub("round_of_[%w_\128-\255]+", "round", 1))
end

---@param entry string|true|table
---@return table[] items each as a table
function moves.items_of(entry)
  local items = {}
  for index, item in ipairs(type(entry) == "table" and entry or { entry }) do
    items[index] = type(item) == "table" and item
      or item == true and { is_function = true }
      or { to = item }
  end
  return items
end

---@param message string
---@param item table
---@param number integer? its place in a list of several
---@return string
function moves.item_label(message, item, number)
  local head = "on " .. message .. (number and (" (%d)"):format(number) or "")
  return finish_label({ item.when and head .. " if " .. moves.when_words(item.when) or head }, item)
end

---Rules and messages, of a state or of the machine.
---@param arrows lodestate.cli.Arrow[]
---@param holder table
---@param from string?
local function add_table(arrows, holder, from)
  local function add(arrow)
    arrow.from, arrow.group = from, not from and "any state" or nil
    arrows[#arrows + 1] = arrow
  end
  for index, rule in ipairs(holder.rules or {}) do
    local label = (holder.step and step_label or rule_label)(rule)
    add { kind = "rule", to = rule.to, label = label, number = index }
  end
  for _, message in ipairs(output.sorted_keys(holder.on)) do
    local items = moves.items_of(holder.on[message])
    for index, item in ipairs(items) do
      if item.to then
        local label = moves.item_label(message, item, items[2] and index)
        add { kind = "message", to = item.to, label = label, message = message, number = index }
      end
    end
  end
end

---An edge names only the first of the tags that it needs together. If states with that tag lack
---the edge, the group is called by all the tags that its members share.
---@param description table
---@param arrow lodestate.cli.Arrow
---@param tag string
---@param is_whole boolean
---@return string
local function group_words(description, arrow, tag, is_whole)
  local shared, counts = { tag }, {}
  for _, name in ipairs(not is_whole and arrow.sources or {}) do
    for _, other in ipairs(description.states[name].tags) do
      counts[other] = (counts[other] or 0) + 1
      shared[#shared + 1] = other ~= tag and counts[other] == #arrow.sources and other or nil
    end
  end
  return "tagged " .. table.concat(shared, " + ")
end

---@param leaves table[]
---@return fun(tag: string, to: string): boolean whether each leaf with the tag has an edge to `to`
local function wholeness(leaves)
  local tagged, leads = {}, {}
  for _, leaf in ipairs(leaves) do
    leads[leaf] = { [leaf.name] = true }
    for _, edge in ipairs(leaf.edges) do
      leads[leaf][edge.to] = true
    end
    for _, tag in ipairs(leaf.tags) do
      tagged[tag] = tagged[tag] or {}
      table.insert(tagged[tag], leaf)
    end
  end
  return function(tag, to)
    for _, leaf in ipairs(tagged[tag]) do
      if not leads[leaf][to] then
        return false
      end
    end
    return true
  end
end

---@param arrows lodestate.cli.Arrow[]
---@param description table
---@param leaves table[]
local function add_edges(arrows, description, leaves)
  local merged, tags = {}, {}
  for _, leaf in ipairs(leaves) do
    if leaf.transit then
      local label = moves.unless_zero("%s s", leaf.seconds)
      arrows[#arrows + 1] = { kind = "transit", from = leaf.name, to = leaf.transit, label = label }
    end
    for _, edge in ipairs(leaf.edges) do
      if edge.kind == "from_tagged" then
        local key = description.states[edge.to].index .. " " .. edge.tag
        if not merged[key] then
          merged[key] = { kind = "edge", to = edge.to, sources = {} }
          arrows[#arrows + 1], tags[merged[key]] = merged[key], edge.tag
        end
        table.insert(merged[key].sources, leaf.name)
      elseif edge.kind ~= "transit" then
        arrows[#arrows + 1] = { kind = "edge", from = leaf.name, to = edge.to }
      end
    end
  end
  local is_whole = wholeness(leaves)
  for arrow, tag in pairs(tags) do
    arrow.group = group_words(description, arrow, tag, is_whole(tag, arrow.to))
  end
end

---@param description table
---@param from string
---@param to string
---@return boolean whether an `on` entry of the definition makes this move
local function is_declared(description, from, to)
  local holder = description.states[from]
  while holder do
    for _, entry in pairs(holder.on or {}) do
      for _, item in ipairs(moves.items_of(entry)) do
        if item.to == to then
          return true
        end
      end
    end
    holder = holder ~= description and (description.states[holder.parent] or description)
  end
  return false
end

---Every way to move that the definition shows, and the changes that were seen.
---@param description table
---@param changes table<string, table<string, integer>>
---@return lodestate.cli.Arrow[]
function moves.arrows(description, changes)
  local arrows, leaves = {}, {}
  add_table(arrows, description)
  for _, state in ipairs(moves.states(description)) do
    leaves[#leaves + 1] = not state.start and state or nil
    add_table(arrows, state, state.name)
  end
  add_edges(arrows, description, leaves)
  for _, from in ipairs(output.sorted_keys(changes)) do
    for _, to in ipairs(output.sorted_keys(changes[from])) do
      if not is_declared(description, from, to) then
        local label = ("seen %dx"):format(changes[from][to])
        arrows[#arrows + 1] = { kind = "change", from = from, to = to, label = label }
      end
    end
  end
  return arrows
end

---Adds a state's twins. Those of all states would bury the picture.
---@param arrows lodestate.cli.Arrow[]
---@param description table
---@param state string
function moves.add_twins(arrows, description, state)
  for _, name in ipairs(output.sorted_keys(description.requests)) do
    local twin = (description.requests[name].twins or {})[state]
    if twin then
      arrows[#arrows + 1] = { kind = "twin", from = state, to = twin, label = "twin for " .. name }
    end
  end
end

return moves
