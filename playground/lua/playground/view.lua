-- What the page shows of a game: its agents, and one agent's controls and values.
local layers = require "lodestate.cli.layers"
local moves = require "lodestate.cli.graph.moves"
local output = require "lodestate.cli.output"

local MOST_AGENTS = 200 -- in the list

---@param machine lodestate.Machine
---@return table<string, table> descriptions by layer, with the machine's own under ""
local function descriptions_of(machine)
  local found = { [""] = layers.describe(machine) }
  for _, layer in ipairs(layers.list(machine)) do
    found[layer.name] = layers.describe(layer.machine)
  end
  return found
end

---@param descriptions table<string, table>
---@return table controls the inputs that an agent of this machine takes
local function controls_of(descriptions)
  local messages, params, requests, guards = {}, {}, {}, {}
  local function add_guard(holder)
    guards[#guards + 1] = type(holder.when) == "string" and holder.when or nil
  end
  local function add(holder)
    add_guard(holder)
    for _, rule in ipairs(holder.rules or {}) do
      add_guard(rule)
    end
    for message, entry in pairs(holder.on or {}) do
      messages[message] = true
      for _, item in ipairs(moves.items_of(entry)) do
        add_guard(item)
      end
    end
  end
  for _, layer in ipairs(output.sorted_keys(descriptions)) do
    local description = descriptions[layer]
    add(description)
    for _, state in ipairs(moves.states(description)) do
      add(state)
    end
    for name, value in pairs(description.params) do
      local is_trigger = (description.triggers or {})[name]
      params[name] = params[name]
        or { name = name, kind = is_trigger and "trigger" or type(value), default = value }
    end
    for _, name in ipairs(output.sorted_keys(description.requests)) do
      local full_name = layer == "" and name or layer .. "." .. name
      requests[#requests + 1] = { name = full_name, kind = description.requests[name].kind }
    end
  end
  local sorted = output.sorted_keys(params)
  for index, name in ipairs(sorted) do
    sorted[index] = params[name]
  end
  return {
    messages = output.sorted_keys(messages),
    params = sorted,
    requests = requests,
    guards = guards,
    subsets = output.sorted_keys(descriptions[""].subsets),
  }
end

---@param view table to add to
---@param handle any an agent or a layer
local function add_requests(view, handle)
  local layer = handle:name()
  for _, request in ipairs(handle:requests()) do
    table.insert(view.requests, layer and layer .. "." .. request.name or request.name)
  end
  for _, inner in ipairs(layer and {} or handle:layers()) do
    add_requests(view, inner)
  end
end

-- The page keeps the controls, so they are sent only when they change.
local sent = {}

---@param view table to add to
---@param game playground.Game
---@param agent any
local function add_agent(view, game, agent)
  local machine = agent:machine()
  if sent.machine ~= machine then
    sent = { machine = machine, controls = controls_of(descriptions_of(machine)) }
    view.controls = sent.controls
  end
  view.agent, view.subset = agent:id(), agent:subset()
  for index, param in ipairs(sent.controls.params) do
    view.values[index] = select(2, pcall(agent.get, agent, param.name))
  end
  for _, held in ipairs(game.held) do
    view.held[#view.held + 1] = held.agent == agent and held.name or nil
  end
  add_requests(view, agent)
end

---@param game playground.Game
---@param wish { agent: number? }
---@return table view
return function(game, wish)
  local view = { agents = {}, requests = {}, held = {}, values = {} }
  local ok, agents = pcall(game.world.agents, game.world) -- A script may have closed the world.
  local chosen = ok and agents[1]
  for index, agent in ipairs(ok and agents or {}) do
    chosen = agent:id() == wish.agent and agent or chosen
    view.agents[index] = index <= MOST_AGENTS and { id = agent:id(), label = tostring(agent) }
      or nil
  end
  if chosen then
    add_agent(view, game, chosen)
  else
    sent = {}
  end
  view.tick, view.time = ok and game.world:ticks() or 0, ok and game.world:time() or 0
  view.dt = tonumber(rawget(_G, "dt"))
  view.hasScript, view.isScripted = type(rawget(_G, "step")) == "function", game.is_scripted
  return view
end
