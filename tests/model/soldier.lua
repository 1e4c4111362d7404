-- Storms of requests on the real soldier. The model gets his graph from `describe`, so this
-- tests the runtime, and not the reading of Gem files.
local Player = require "model.player"
local compare = require "model.compare"
local graph = require "model.graph"
local new_random = require "model.random"
local reference = require "model.reference"

local soldier = {}

local PATH = "../shared/gem/as2/human_fsm.ext"
local AGENTS = 4
local RENEWED = { "move", "move", "move", "rotate", "rush", "repair", "aim" }

function soldier.is_present()
  local file = io.open(PATH)
  return file ~= nil and file:close()
end

local function model_of(description, extra)
  local def = { start = description.start, requests = description.requests, states = {} }
  def.moved, def.ended, def.subsets = extra.moved, extra.ended, {}
  for name, state in pairs(description.states) do
    def.states[name] = { tags = state.tags, transit = state.transit, condition = state.condition }
  end
  local machine = graph.machine(def)
  for name, state in pairs(machine.states) do
    state.edges = {}
    for index, edge in ipairs(description.states[name].edges) do
      state.edges[index] = { to = machine.states[edge.to], transit = edge.kind == "transit" }
    end
    for subset, members in pairs(description.subsets) do
      def.subsets[subset], state.allowed_in[subset] = {}, graph.contains(members.states, name)
    end
  end
  return machine
end

local function order(random, requests, subsets)
  local roll = random:number(100)
  if roll <= 60 then
    local priority = random:maybe(0.1, { 0, 30, 45, 60 })
    return { op = "request", name = random:pick(requests), priority = priority }
  elseif roll <= 85 then
    return { op = "cancel", name = random:pick(requests) }
  elseif roll <= 92 then
    return { op = "route", name = random:pick(requests) }
  elseif roll <= 95 then
    return { op = "set_subset", name = random:pick(subsets) }
  end
  return { op = random:pick({ "finish", "finish", "save", "restore" }) }
end

local function storm_inputs(random, description, ticks)
  local inputs, jobs, requests = {}, {}, graph.sorted_keys(description.requests)
  local states, subsets =
    graph.sorted_keys(description.states), graph.sorted_keys(description.subsets)
  local function add(input, agent)
    input.roll, input.agent = random:number(1000), agent
    inputs[#inputs + 1] = input
  end
  for tick = 1, ticks do
    for agent = 1, AGENTS do
      if tick % 100 == 1 then -- fresh soldiers, since the dead do not rise
        if tick > 1 then
          add({ op = "remove" }, 0)
        end
        add({ op = "spawn", state = random:maybe(0.5, states), subset = random:pick(subsets) })
      end
      while random:chance(0.05 * agent) do
        add(order(random, requests, subsets), agent)
      end
      if random:chance(0.1) then
        jobs[agent] = random:maybe(0.7, RENEWED)
      end
      if jobs[agent] then
        add({ op = "request", name = jobs[agent] }, agent)
      end
    end
    add({ op = "tick", dt = 0.1 })
  end
  return inputs
end

-- As compare.case.
function soldier.storm(lode, seed, ticks)
  local extra = {
    moved = { { op = "busy", seconds = 0.3, every = 2 }, { op = "busy", seconds = 1, every = 7 } },
    ended = {},
    requests = { throw = { kind = "action" }, aim = { kind = "state", resume = true } },
  }
  local engine = Player.new(lode, extra, function(with_handlers)
    return lode.load(PATH, with_handlers)
  end)
  local description = engine.machine:describe()
  local model = Player.new(reference, extra, function(with_handlers)
    return model_of(description, with_handlers)
  end)
  local inputs = storm_inputs(new_random(seed), description, ticks)
  local difference, number = compare.players(engine, model, inputs)
  return difference, number, model
end

return soldier
