-- What the prompt works on: a world, the file that filled it, and the globals that name its parts.
local Watch = require "lodestate.cli.repl.watch"
local layers = require "lodestate.cli.layers"
local source = require "lodestate.cli.source"

---@class lodestate.cli.Session
---@field args table the command's options
---@field interactive boolean
---@field over boolean?
---@field world any
---@field watch lodestate.cli.Watch
---@field file string? the name last given to :load, even if that failed
---@field opened lodestate.cli.Source?
---@field values table<string, any> the globals that the last load set
---@field hidden table<string, any> what they replaced
---@field snapshots table<string, lodestate.cli.Snapshot> by name
local Session = {}
Session.__index = Session

---@param args table
---@param interactive boolean
---@return lodestate.cli.Session
function Session.new(args, interactive)
  local self =
    setmetatable({ args = args, interactive = interactive, values = {}, hidden = {} }, Session)
  local lode = require "lodestate"
  rawset(_G, "lode", lode)
  rawset(_G, "arg", nil)
  self.watch = Watch.new()
  self:adopt(lode.world(), {})
  return self
end

---@param world any
---@param values table<string, any>
function Session:adopt(world, values)
  for name in pairs(self.values) do
    rawset(_G, name, self.hidden[name])
  end
  values.world, values.dt = world, values.dt or source.DT
  self.values, self.hidden, self.snapshots = values, {}, {}
  for name, value in pairs(values) do
    self.hidden[name] = rawget(_G, name)
    rawset(_G, name, value)
  end
  self.watch:clear()
  self:current_world()
end

---The global `world`, which the user may have replaced.
---@return any world
function Session:current_world()
  local world = rawget(_G, "world")
  if not rawequal(world, self.world) then
    if type(world) ~= "userdata" or not world.spawn then
      error("the global `world` holds no world; `world = lode.world()` makes one", 0)
    end
    self.watch:attach(world)
    self.world = world
  end
  return world
end

---Starts afresh from a file. If that fails, the old world stays.
---@param name string
function Session:load(name)
  self.file = self.opened and self.file or name
  local opened = source.open(name, self.args)
  local world = not opened.populate and opened.world or require("lodestate").world()
  local ok, values = pcall(source.populate, opened, world)
  if not ok and (opened.populate or #world:agents() == 0) then
    error(values, 0)
  end
  local named = { machine = opened.machines[1], agent = world:agents()[1] }
  for key, value in pairs(ok and values or {}) do
    named[key] = value
  end
  self.file, self.opened = name, opened
  self:adopt(world, named)
  if not ok then -- an `enter` failed on the empty owner, but the agent is there
    error(values, 0)
  end
end

---Pairs machines by name; among those of one name, by their order.
---@param old any[]
---@param new any[]
---@return table<any, any> successors
local function pair_up(old, new)
  local named, successors = {}, {}
  for _, machine in ipairs(new) do
    local name = machine:name() or ""
    named[name] = named[name] or {}
    table.insert(named[name], machine)
  end
  for _, machine in ipairs(old) do
    successors[machine] = table.remove(named[machine:name() or ""] or {}, 1)
  end
  if #old == 1 and #new == 1 then
    successors[old[1]] = new[1]
  end
  return successors
end

---A layer is reloaded through the machine that runs it.
---@param machines any[]
---@param world any
---@return table<any, true?> the machines that run only as layers
local function find_mere_layers(machines, world)
  local found = layers.machines_below(machines)
  for _, agent in ipairs(next(found) and world:agents() or {}) do
    found[agent:machine()] = nil
  end
  return found
end

---Reads the file again, and moves the live agents to its machines.
---@return { agents: integer, lost: table[], orphans: string[] }
function Session:reload()
  local fresh, old = source.open(self.file, self.args), self.opened.machines
  local successors, total = pair_up(old, fresh.machines), { agents = 0, lost = {}, orphans = {} }
  local mere_layers = find_mere_layers(old, self:current_world())
  self.snapshots = {} -- the engine refuses those from before a reload
  for index, machine in ipairs(old) do
    local successor = successors[machine]
    if successor then
      old[index] = successor
      for name, value in pairs(_G) do
        rawset(_G, name, rawequal(value, machine) and successor or value)
      end
    end
    if successor and not mere_layers[machine] then
      local report = self:current_world():reload(machine, successor)
      total.agents = total.agents + report.agents
      for _, loss in ipairs(report.lost) do
        table.insert(total.lost, loss)
      end
    elseif not mere_layers[machine] then
      table.insert(total.orphans, machine:name())
    end
  end
  return total
end

function Session:tick()
  source.tick(self:current_world(), { step = rawget(_G, "step"), dt = rawget(_G, "dt") })
end

---@return table<any, string> the global that names each agent; `agent` only if no other does
function Session.names()
  local names = {}
  for name, value in pairs(_G) do
    local rival = type(value) == "userdata" and name ~= "_" and (names[value] or "agent")
    if
      rival
      and type(name) == "string"
      and (rival == "agent" or name ~= "agent" and name < rival)
    then
      names[value] = name
    end
  end
  return names
end

return Session
