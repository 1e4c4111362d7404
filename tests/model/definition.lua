-- Turns a case's machine, which is plain data, into a definition with functions.
--
--   a handler    a script, which is a list of actions
--   an `on`      a name, a script, { op = "table", to = ... } or { op = "list", ... }
--   a cue        a script with `at`
--   a trigger    { trigger = seconds }, or { cooldown = seconds }
--   a step       a script with op = "call", or a wait, or a list with `times`
--   a layer      { part = "legs", called = "left" }, where `parts` of the outer machine lists the
--                machines that can be layers, each before those that use it
local definition = {}

local HOOKS = {}
for hook in ("enter update exit run when moved ended action wait_until"):gmatch("%S+") do
  HOOKS[hook] = true
end

local convert

local function each(list, work)
  local result = {}
  for key, item in pairs(list) do
    result[key] = key ~= "op" and work(item, key) or nil
  end
  return result
end

local function on_entry(maker, entry, label)
  if type(entry) == "string" then
    return entry
  elseif entry.op == "list" then
    assert(entry[1], "an empty list")
    return each(entry, function(item, index)
      return on_entry(maker, item, label .. " item " .. index)
    end)
  end
  return entry.op == "table" and convert(maker, entry, label) or maker.handler(label, entry, "on")
end

-- How each key's value is converted, where copying will not do.
local KEYS = { op = function() end, parts = function() end }

function KEYS.on(maker, entries, label)
  return each(entries, function(entry, message)
    return on_entry(maker, entry, label .. " " .. message)
  end)
end

function KEYS.timeline(maker, cues, label)
  return each(cues, function(cue, index)
    return { cue.at, maker.handler(label .. " cue " .. index, cue, "cue") }
  end)
end

function KEYS.params(maker, params)
  local result = {}
  for name, default in pairs(params) do
    result[name] = default
    if type(default) == "table" then
      result[name] = default.cooldown and maker.lode.cooldown(default.cooldown)
        or maker.lode.trigger(default.trigger)
    end
  end
  return result
end

function KEYS.steps(maker, steps, label)
  return each(steps, function(step, key)
    if type(step) ~= "table" then
      return step
    elseif step.op == "call" then
      return maker.handler(label .. " step " .. key, step, "cue")
    end
    return step.op == "times" and KEYS.steps(maker, step, label .. " step " .. key)
      or convert(maker, step, label)
  end)
end

function KEYS.layers(maker, layers)
  return each(layers, function(layer)
    local machine = assert(maker.parts[layer.part], "unknown part")
    return layer.called and { machine, name = layer.called } or machine
  end)
end

function convert(maker, node, label)
  local result = { restartable = node.run and true } -- so that any moment can be saved
  label = node.name and maker.prefix .. node.name or label
  for key, value in pairs(node) do
    if KEYS[key] then
      result[key] = KEYS[key](maker, value, label)
    elseif type(value) ~= "table" then
      result[key] = value
    elseif HOOKS[key] then
      result[key] = maker.handler(label .. " " .. key, value, key)
    else
      result[key] =
        convert(maker, value, type(key) == "number" and label .. " rule " .. key or label)
    end
  end
  return result
end

-- More names in front change every id and no behaviour.
local function add_spare_names(def, count)
  for index = 1, count do
    local spare = "_" .. index
    table.insert(def.states, 1, { name = spare, tags = { spare } })
    for field, value in pairs({ params = 0, requests = {}, subsets = {} }) do
      def[field] = def[field] or {}
      def[field][spare] = value
    end
  end
  return def
end

-- `handler(label, script, hook)` makes each function.
function definition.make(lode, machine, handler, spare_names)
  local maker = { lode = lode, handler = handler, parts = {} }
  for _, part in ipairs(machine.parts or {}) do
    maker.prefix = part.name .. "."
    maker.parts[part.name] = lode.machine(add_spare_names(convert(maker, part), spare_names))
  end
  maker.prefix = ""
  return add_spare_names(convert(maker, machine, "machine"), spare_names)
end

local function add_names(names, node, layer_names)
  for _, layer in ipairs(node.layers or {}) do
    layer_names[layer.called or layer.part] = true
  end
  for _, state in ipairs(node.states or {}) do
    names.states[state.name] = true
    add_names(names, state, layer_names)
  end
end

-- The names that each machine has, by the machine's name; and a set of the names of layers.
function definition.names(machine)
  local by_machine, layer_names = {}, {}
  local function add(def)
    local names = { states = {}, params = {}, requests = def.requests or {} }
    for name in pairs(def.params or {}) do
      names.params[name] = true
    end
    names.is_layer = def ~= machine
    add_names(names, def, layer_names)
    by_machine[def.name or "machine"] = names
  end
  for _, part in ipairs(machine.parts or {}) do
    add(part)
  end
  add(machine)
  return by_machine, layer_names
end

return definition
