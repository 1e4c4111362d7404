-- The reference model's machine: a definition, with its nesting and its edges written out.
-- It trusts the definition, which the engine validates.
local amounts = require "model.amounts"
local expression = require "model.expression"
local steps = require "model.steps"

local graph = {}

graph.flicks, graph.seconds = amounts.flicks, amounts.seconds

function graph.copy(map)
  local result = {}
  for key, value in pairs(map) do
    result[key] = value
  end
  return result
end

function graph.contains(list, wanted)
  for _, item in ipairs(list or {}) do
    if item == wanted then
      return true
    end
  end
  return false
end

function graph.remove(list, wanted)
  for index, item in ipairs(list) do
    if item == wanted then
      return table.remove(list, index)
    end
  end
end

function graph.sorted_keys(map)
  local keys = {}
  for key in pairs(map or {}) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

function graph.within(state, ancestor)
  return graph.contains(state.path, ancestor)
end

function graph.has_length(state)
  return amounts.takes_time(state.def.seconds)
end

function graph.start_leaf(state)
  return state.start and graph.start_leaf(state.start) or state
end

-- How many outer states stay active in a move. `named` is entered even if it is active.
function graph.kept(from, to, named)
  local depth = 0
  while from.path[depth + 1] == to.path[depth + 1] and to.path[depth + 1] ~= named do
    depth = depth + 1
  end
  return depth
end

local function add_test(node, when)
  if type(when) == "string" then
    node.expression, node.triggers = expression.compile(when)
  else
    node.question = when
  end
  return node
end

local function read_rules(defs, state)
  local rules = {}
  for number, def in ipairs(defs or {}) do
    rules[number] = add_test({ def = def, state = state, number = number }, def.when)
  end
  return rules
end

-- Each entry becomes a list of items. An item has a `name`, a `handler` or a table's `def`.
local function read_on(entries, state)
  local on = {}
  for message, entry in pairs(entries or {}) do
    on[message] = {}
    for index, item in ipairs(type(entry) == "table" and entry[1] and entry or { entry }) do
      local node = { state = state }
      if type(item) == "table" then
        node.def = item
        add_test(node, item.when)
      else
        node[type(item) == "string" and "name" or "handler"] = item
      end
      on[message][index] = node
    end
  end
  return on
end

-- Cues fire in the order of their times, but as written if any time is an expression.
local function read_timeline(defs, state)
  local cues, is_live = {}, false
  for index, def in ipairs(defs or {}) do
    cues[index] = { at = def[1], handler = def[2], state = state, number = index }
    is_live = is_live or type(def[1]) == "string"
  end
  table.sort(cues, function(one, other)
    local gap = is_live and 0 or graph.flicks(other.at) - graph.flicks(one.at)
    return gap > 0 or gap == 0 and one.number < other.number
  end)
  return cues
end

local function read_windows(machine, defs)
  local windows = {}
  for tag, def in pairs(defs or {}) do
    machine.known_tags[tag] = true
    for _, pair in ipairs(type(def[1]) == "table" and def or { def }) do
      windows[#windows + 1] = { tag = tag, from = pair[1], to = pair[2] }
    end
  end
  return windows
end

local function read_layers(defs)
  local layers = {}
  for index, def in ipairs(defs or {}) do
    local machine = def[1] or def
    layers[index] = { graph = machine, name = def[1] and def.name or machine.def.name }
  end
  return layers
end

local function note_weights(machine, holder)
  for _, rule in ipairs(holder.rules) do
    machine.has_weights = machine.has_weights or rule.def.weight ~= nil
  end
  for _, layer in ipairs(holder.layers) do
    machine.has_weights = machine.has_weights or layer.graph.has_weights
  end
end

local function add_states(machine, defs, parent)
  for _, key in ipairs(graph.sorted_keys(defs)) do
    local def = defs[key]
    def = def.steps and steps.expand(def, def.name or key, machine.params) or def
    local state = add_test({ name = def.name or key, def = def, path = {}, tags = {} }, def.when)
    for depth, ancestor in ipairs(parent and parent.path or {}) do
      state.path[depth] = ancestor
    end
    table.insert(state.path, state)
    for _, member in ipairs(state.path) do
      for _, tag in ipairs(member.def.tags or {}) do
        state.tags[tag], machine.tags[tag], machine.known_tags[tag] = true, true, true
      end
    end
    state.parent, state.rules, state.on =
      parent, read_rules(def.rules, state), read_on(def.on, state)
    state.cues, state.windows =
      read_timeline(def.timeline, state), read_windows(machine, def.windows)
    state.layers = read_layers(def.layers)
    note_weights(machine, state)
    if def.final then
      (parent or machine).has_final_child = true
    end
    machine.states[state.name] = state
    table.insert(machine.ordered, state)
    add_states(machine, def.states, state)
    state.start = machine.states[def.start]
  end
end

local function declares_edge_from(machine, other, leaf)
  for _, name in ipairs(other.def.from or {}) do
    if graph.within(leaf, machine.states[name]) then
      return true
    end
  end
  for _, tag in ipairs(other.def.from_tagged or {}) do
    if leaf.tags[tag] and not graph.within(leaf, other) then
      return true
    end
  end
  return false
end

local function edges_of(machine, leaf)
  local edges = {}
  local function add(name, is_transit)
    edges[#edges + 1] = { to = graph.start_leaf(machine.states[name]), transit = is_transit }
  end
  for depth = #leaf.path, 1, -1 do
    local def = leaf.path[depth].def
    for _, name in ipairs(def.to or {}) do
      add(name, false)
    end
    if def.transit then
      add(def.transit, true)
    end
  end
  for _, other in ipairs(machine.ordered) do
    if declares_edge_from(machine, other, leaf) then
      add(other.name, false)
    end
  end
  return edges
end

-- An entry of a subset, like a job's exit, is a tag, else a state's name.
function graph.matches(machine, leaf, entry)
  if machine.tags[entry] then
    return leaf.tags[entry] == true
  end
  return graph.within(leaf, machine.states[entry])
end

function graph.allows(machine, subset, leaf)
  local def = machine.def.subsets and machine.def.subsets[subset]
  if not def then
    return true
  end
  local allowed = not def.from or graph.allows(machine, def.from, leaf)
  for _, entry in ipairs(def) do
    if graph.matches(machine, leaf, entry.disable or entry.enable) then
      allowed = entry.enable ~= nil
    end
  end
  return allowed
end

-- A machine gains the parameters and the names of all the layers below it.
local function gain_from_layers(machine, holder)
  for _, layer in ipairs(holder.layers) do
    for name, default in pairs(layer.graph.params) do
      if machine.params[name] == nil then
        machine.params[name] = default
      end
    end
    machine.layer_names[layer.name] = true
    for name in pairs(layer.graph.layer_names) do
      machine.layer_names[name] = true
    end
  end
end

local function names_fading(node)
  for key, value in pairs(node) do
    if key == "when" or key == "wait_until" then
      if type(value) == "string" and value:find("fading()", 1, true) then
        return true
      end
    elseif type(value) == "table" and key ~= "layers" and names_fading(value) then
      return true
    end
  end
  return false
end

local Machine = {}
Machine.__index = Machine

function Machine:name()
  return self.def.name
end

function graph.machine(def)
  local machine = setmetatable({ def = def, states = {}, ordered = {}, tags = {} }, Machine)
  machine.rules, machine.on, machine.layers =
    read_rules(def.rules), read_on(def.on), read_layers(def.layers)
  machine.requests, machine.params, machine.known_tags, machine.layer_names =
    def.requests or {}, {}, {}, {}
  for name, default in pairs(def.params or {}) do
    machine.params[name] = default
  end
  for _, tag in ipairs(def.known_tags or {}) do
    machine.known_tags[tag] = true
  end
  note_weights(machine, machine)
  machine.reads_fade = names_fading(def)
  add_states(machine, def.states)
  gain_from_layers(machine, machine)
  for _, state in ipairs(machine.ordered) do
    state.edges = not state.start and edges_of(machine, state) or nil
    state.allowed_in = {}
    gain_from_layers(machine, state)
    for _, subset in ipairs(graph.sorted_keys(def.subsets)) do
      state.allowed_in[subset] = graph.allows(machine, subset, state)
    end
  end
  return machine
end

return graph
