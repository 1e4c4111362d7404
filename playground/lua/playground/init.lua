-- Answers the worker's requests. It uses the command's own modules, so the results are the same.
package.path, package.cpath = "/.lodestate/lua/?.lua;/.lodestate/lua/?/init.lua", ""

local system = require "playground.system" -- first, since the command's modules use it

local Game = require "playground.game"
local check = require "lodestate.cli.check"
local complete = require "lodestate.cli.repl.complete"
local failures = require "lodestate.cli.failures"
local json = require("cjson").new()
local lode = require "lodestate"
local output = require "lodestate.cli.output"
local script = require "lodestate.cli.script"
local source = require "lodestate.cli.source"
local view = require "playground.view"
local worker = require "playground.worker"

json.encode_invalid_numbers("null")
failures.note_refusals()

local PLAYTEST_SECONDS = 8 -- unless the usual effort is spent sooner

---@type playground.Game
local game

---@param first integer
---@param last integer
---@param path string
---@return string
local function lines_of(path, first, last)
  local lines, number = {}, 0
  for line in io.lines(path) do
    number = number + 1
    lines[#lines + 1] = number >= first and number <= last and line or nil
  end
  return table.concat(lines, "\n")
end

---A reload keeps the agents, so it cannot show a change to the code that makes them.
---@param opened lodestate.cli.Source
---@return string text that is the same for two versions if a reload can lead from one to the other
local function cast_of(opened)
  local maker = opened.populate and debug.getinfo(opened.populate, "S")
  local text = ""
  if maker and maker.source:find("^@") then
    text = lines_of(maker.source:sub(2), maker.linedefined, maker.lastlinedefined)
  elseif opened.world then
    text = lines_of(opened.path, 1, math.maxinteger)
  end
  return table.concat({ opened.path, opened.machines[1]:name() or "", text }, "\n")
end

---@param main string
---@return lodestate.cli.Diagnostic[] what `lodestate check --json` prints
local function findings_of(main)
  local print, printed = print, nil
  rawset(_G, "print", function(text)
    printed = text
  end)
  local args = system.arguments("check")
  args.file, args.json, args.allow = { main }, true, {}
  check.run(args)
  rawset(_G, "print", print)
  return json.decode(printed)
end

---@type table<string, fun(request: table): table>
local answers = {}

function answers.check(request)
  local findings = findings_of(request.main)
  for _, finding in ipairs(findings) do
    if finding.level == "error" then
      return { findings = system.explain(findings) }
    end
  end
  local opened = source.open(request.main, system.arguments("check"))
  local _, errors = system.attempt(function()
    source.populate(opened, not opened.populate and opened.world or lode.world())
  end)
  table.move(errors, 1, #errors, #findings + 1, findings)
  return { findings = findings, cast = cast_of(opened), name = opened.machines[1]:name() }
end

---Gives the game one of the inputs that page/game.js lists.
function answers.input(request)
  game = game or Game.new()
  return game:take(request.input)
end

function answers.view(request)
  return view(game, request)
end

function answers.complete(request)
  local ok, matches = pcall(complete, game.session, request.line, 1)
  return { matches = ok and matches or {} }
end

-- The next three send the page a whole trace.

local RECORDER = {
  write = function(_, text)
    worker.trace(text)
  end,
}

function answers.read_trace(request)
  local _, errors = system.attempt(function()
    local trace = require("lodestate.cli.trace").read(request.main)
    local header = ('{"lodestate":"trace","format":%d}\n'):format(trace.format)
    worker.trace(header .. table.concat(trace.lines, "\n") .. "\n")
  end)
  return { findings = errors }
end

---As `lodestate run --record`, for the first world that the script makes.
function answers.run(request)
  local stop_watching
  stop_watching = lode.observe {
    world = function(world)
      stop_watching()
      world:record(RECORDER)
      world:observe { ticked = worker.renew }
    end,
  }
  local _, errors = system.attempt(function()
    local chunk = script.load(request.main)
    rawset(_G, "arg", { [0] = request.main })
    chunk()
  end)
  return { findings = errors }
end

function answers.playtest(request)
  lode.observe { world = worker.renew } -- Only one endless game counts as an endless loop.
  local report, began, has_populate, given = nil, os.clock(), false, {}
  local _, errors = system.attempt(function()
    local opened = source.open(request.main, system.arguments("playtest"))
    has_populate = opened.populate ~= nil
    local function setup(...)
      local values = table.pack(opened.populate(...))
      given = type(values[1]) == "table" and values[1].playtest or given
      return table.unpack(values, 1, values.n)
    end
    report = lode.playtest(opened.machines[1], {
      setup = has_populate and setup or nil,
      progress = function(status)
        return status.failures[1] ~= nil or os.clock() > began + PLAYTEST_SECONDS
      end,
    })
    print(report)
    if report.failures[1] then
      report.failures[1]:record(RECORDER)
    end
  end)
  local failure = report and report.failures[1]
  return {
    findings = errors,
    games = report and report.games,
    hasPopulate = has_populate,
    hasPromises = report and (next(given.always or {}) or next(given.eventually or {})) ~= nil,
    failure = failure and tostring(failure):match("[^\n]*"),
  }
end

---Draws one of a trace's machines, with the moves that no definition holds.
function answers.picture(request)
  local trace = require("lodestate.cli.trace").new("the trace")
  trace:add(request.lines, true)
  for _, way in ipairs(request.ways) do
    table.insert(trace.known.machine[way.machine].ways, way)
  end
  return require("lodestate.cli.inspect.pictures").compose(trace.known.machine[request.machine])
end

---@param text string
---@return string
return function(text)
  local request = json.decode(text)
  system.set_files(request.files)
  local answer = answers[request.kind](request)
  io.stdout:flush()
  return output.utf8(json.encode(answer))
end
