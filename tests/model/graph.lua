-- The reference model's machine: a definition, with its nesting and its edges written out.
-- It trusts the definition, which the engine validates.
local graph = {}

local compile = rawget(_G, "loadstring") or load

function graph.flicks(seconds)
  return math.floor((seconds or 0) * 705600000 + 0.5)
end

function graph.contains(list, wanted)
  for _, item in ipairs(list or {}) do
    if item == wanted then
      return true
    end
  end
  return false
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

function graph.start_leaf(state)
  return state.start and graph.start_leaf(state.start) or state
end

-- Lua itself evaluates expressions, which checks that they mean what they would in Lua.
local function add_test(node, when)
  if type(when) == "string" then
    local keywords = { ["and"] = 1, ["or"] = 1, ["not"] = 1, ["true"] = 1, ["false"] = 1 }
    local code = when:gsub("[%a_][%w_]*", function(word)
      return keywords[word] and word or "params." .. word
    end)
    node.expression = assert(compile("local params = ... return " .. code))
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

local function add_states(machine, defs, parent)
  for _, key in ipairs(graph.sorted_keys(defs)) do
    local def = defs[key]
    local state = add_test({ name = def.name or key, def = def, path = {}, tags = {} }, def.when)
    for depth, ancestor in ipairs(parent and parent.path or {}) do
      state.path[depth] = ancestor
    end
    table.insert(state.path, state)
    for _, member in ipairs(state.path) do
      for _, tag in ipairs(member.def.tags or {}) do
        state.tags[tag], machine.tags[tag] = true, true
      end
    end
    state.rules = read_rules(def.rules, state)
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

function graph.machine(def)
  local machine = { def = def, states = {}, ordered = {}, tags = {}, rules = read_rules(def.rules) }
  machine.requests = def.requests or {}
  add_states(machine, def.states)
  for _, state in ipairs(machine.ordered) do
    state.edges = not state.start and edges_of(machine, state) or nil
    state.allowed_in = {}
    for _, subset in ipairs(graph.sorted_keys(def.subsets)) do
      state.allowed_in[subset] = graph.allows(machine, subset, state)
    end
  end
  return machine
end

return graph
