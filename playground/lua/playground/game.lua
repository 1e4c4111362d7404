-- The running game: the prompt's session, the page's controls, and the trace of both.
local Session = require "lodestate.cli.repl.session"
local commands = require "lodestate.cli.repl.commands"
local lode = require "lodestate"
local repl = require "lodestate.cli.repl"
local script = require "lodestate.cli.script"
local source = require "lodestate.cli.source"
local system = require "playground.system"
local worker = require "playground.worker"

---@class playground.Game
---@field session lodestate.cli.Session
---@field world any the one that is being recorded
---@field stop_recording fun()?
---@field position integer the ticks and rewinds in the trace
---@field ticks integer those that the present input has made
---@field held { agent: any, name: string }[] the requests that are renewed in each tick
---@field is_scripted boolean whether the script's `step` is called
---@field is_unfinished boolean? the prompt's line needs another
local Game = {}
Game.__index = Game

---@return playground.Game
function Game.new()
  local self = setmetatable({ held = {}, is_scripted = true, position = 0, ticks = 0 }, Game)
  self.session = Session.new(system.arguments("repl"), false)
  rawset(self.session, "tick", function()
    self:tick()
  end)
  return self
end

function Game:tick()
  worker.renew()
  self.ticks = self.ticks + 1
  for _, held in ipairs(self.held) do
    if held.agent:alive() then
      held.agent:request(held.name)
    end
  end
  local step = self.is_scripted and rawget(_G, "step") or nil
  source.tick(self.session:current_world(), { step = step, dt = rawget(_G, "dt") })
end

---Keeps the trace back until `show` is called, since a script may make several worlds.
---@param world any
---@return { show: fun(), stop: fun() }
function Game:record(world)
  local kept, is_shown = {}, false
  local function write(_, text)
    if not is_shown then
      return table.insert(kept, text)
    elseif self.world == world then
      for kind in ("\n" .. text):gmatch('\n%["(%l+)"') do
        self.position = self.position + ((kind == "tick" or kind == "jump") and 1 or 0)
      end
      worker.trace(text)
    end
  end
  local stop = world:record { write = write }
  local function show()
    self.world, self.position, self.held, is_shown = world, -1, {}, true
    pcall(self.stop_recording)
    self.stop_recording = stop
    write(nil, table.concat(kept))
  end
  return { show = show, stop = stop }
end

---@param text string
---@return any
local function data_of(text)
  local chunk, cause = script.compile("return " .. text, "=data")
  local data = (chunk or error(cause, 0))()
  if data == nil and text:find("^[%a_][%w_]*$") and text ~= "nil" then
    error(('the data is Lua, and %s has no value; for a text, write "%s"'):format(text, text), 0)
  end
  return data
end

---@type table<string, fun(game: playground.Game, input: table, agent: any): any>
local inputs = {}

function inputs.load(game, input)
  local recordings = {}
  local stop = lode.observe {
    world = function(world)
      recordings[world] = game:record(world)
    end,
  }
  local ok, failure = xpcall(game.session.load, script.traceback, game.session, input.name)
  stop()
  for world, recording in pairs(recordings) do
    pcall(world == game.session.world and recording.show or recording.stop)
  end
  if not ok then
    error(failure, 0)
  elseif game.session.values.playtest then
    require("playground.promises")(game.session) -- Other games need not load the playtest.
  end
end

function inputs.reload(game)
  local print = print
  rawset(_G, "print", function() end) -- The page tells of the reload itself.
  local ok, failure = xpcall(commands.run, script.traceback, game.session, "reload", "")
  rawset(_G, "print", print)
  return ok or error(failure, 0)
end

function inputs.tick(game, input)
  local first_failure
  for _ = 1, input.value do
    local ok, failure = xpcall(game.tick, script.traceback, game)
    first_failure = first_failure or not ok and failure
    if first_failure and input.stopsAtError then
      break
    end
  end
  return first_failure and error(first_failure, 0)
end

function inputs.line(game, input)
  local action = repl.parse(game.session, input.name, function()
    game.is_unfinished = true
    return false
  end)
  return action and action()
end

function inputs.script(game, input)
  game.is_scripted = input.value
end

function inputs.send(game, input, agent)
  agent:send(input.name, data_of(input.value))
end

function inputs.set(game, input, agent)
  local value = input.value
  agent:set(input.name, type(value) == "number" and math.tointeger(value) or value)
end

function inputs.subset(game, input, agent)
  agent:set_subset(input.name)
end

function inputs.request(game, input, agent)
  agent:request(input.name)
end

function inputs.hold(game, input, agent)
  agent:request(input.name)
  table.insert(game.held, { agent = agent, name = input.name })
end

function inputs.release(game, input, agent)
  for index = #game.held, 1, -1 do
    if game.held[index].agent == agent and game.held[index].name == input.name then
      table.remove(game.held, index)
    end
  end
end

function inputs.cancel(game, input, agent)
  agent:cancel(input.name)
end

---@param input table
---@return table outcome
function Game:take(input)
  self.ticks, self.is_unfinished = 0, nil
  local _, errors = system.attempt(function()
    local agent = input.agent and self.session:current_world():agent(math.floor(input.agent))
    if input.agent and not agent then
      error(("there is no agent %d now"):format(input.agent), 0)
    end
    inputs[input.kind](self, input, agent)
  end)
  pcall(function()
    local world = self.session:current_world()
    return world == self.world or self:record(world).show()
  end)
  return {
    findings = errors,
    ticks = self.ticks,
    position = self.position,
    isUnfinished = self.is_unfinished,
  }
end

return Game
