-- The prompt's colon commands.
local agents = require "lodestate.cli.repl.agents"
local examples = require "lodestate.cli.examples"
local output = require "lodestate.cli.output"
local script = require "lodestate.cli.script"
local show = require "lodestate.cli.repl.show"
local snapshots = require "lodestate.cli.repl.snapshots"

local commands = {}

local PATIENCE = 100000 -- ticks of a piped :until, where nobody can press Ctrl-C

---Ctrl-C stops a chunk at once, but lets a function finish.
---@param text string
---@return function
local function expression(text)
  local chunk, cause = script.compile("return " .. text, "=input")
  local maker = chunk
    and script.compile("return function(...) return " .. text .. "\nend", "=input")
  return (maker or error(cause, 0))()
end

---@param value any
---@return boolean
local function is_agent(value)
  return type(value) == "userdata" and value.why ~= nil
end

---@param session lodestate.cli.Session
---@return string
local function clock(session)
  local world = session:current_world()
  return output.paint(io.stdout, "faint", ("tick %d, %.2f s"):format(world:ticks(), world:time()))
end

---Ctrl-C stops this between two ticks.
---@param session lodestate.cli.Session
---@param most number
---@param goal function?
---@return boolean reached
local function advance(session, most, goal)
  local interrupted, ticks = require("lodestate.terminal").interrupted, 0
  while not (goal and goal()) do
    if ticks >= most or interrupted() then
      return false
    end
    session:tick()
    ticks = ticks + 1
  end
  return true
end

---@param session lodestate.cli.Session
---@param argument string
local function tick(session, argument)
  if not argument:find("^%d*$") then
    error(":tick takes a number of ticks; the global `dt` is the length of each", 0)
  end
  advance(session, tonumber(argument) or 1)
  print(clock(session))
  agents.list(session, agents.FEW)
end

---@param session lodestate.cli.Session
---@param argument string
local function tick_until(session, argument)
  local reached =
    advance(session, session.interactive and math.huge or PATIENCE, expression(argument))
  print(clock(session))
  if reached then
    return agents.list(session, agents.FEW)
  end
  agents.explain(session:current_world():agents())
  local interrupted = require("lodestate.terminal").interrupted()
  local how = interrupted and "interrupted" or ("gave up after %d ticks"):format(PATIENCE)
  error(("%s; still false: %s"):format(how, argument), 0)
end

---@param session lodestate.cli.Session
---@param argument string
local function why(session, argument)
  if argument == "" then
    return agents.explain(session:current_world():agents())
  end
  local agent = expression(argument)()
  for _, other in ipairs(session:current_world():agents()) do
    if agent ~= nil and (agent == other:id() or rawequal(agent, other:owner())) then
      agent = other
    end
  end
  agents.explain {
    is_agent(agent) and agent or error(argument .. " is no agent; :agents lists them", 0),
  }
end

---@param session lodestate.cli.Session
---@param argument string
local function watch(session, argument)
  local world, read = session:current_world(), argument ~= "" and expression(argument)
  local value, subject = read and argument ~= "off" and read(), "every agent"
  if not read then
    session.watch.everyone = true
  elseif argument == "off" then
    session.watch:clear()
    subject = "nothing"
  elseif value and is_agent(value) then
    value = value:agent() -- a layer is watched with its agent
    session.watch.agents[value] = true
    subject = output.visible(tostring(value))
  else
    session.watch:add_expression(argument, read)
    subject = argument .. " = " .. show(value)
  end
  session.watch:attach(world)
  print("watching " .. subject)
end

---@param session lodestate.cli.Session
---@param argument string
local function load_file(session, argument)
  session:load(select(2, argument:match("^([\"'])(.*)%1$")) or argument)
  if session.interactive then
    print("globals: " .. table.concat(output.sorted_keys(session.values), ", "))
    agents.list(session, agents.FEW)
  end
end

---@param session lodestate.cli.Session
local function reload(session)
  if not session.opened then
    return load_file(session, session.file or error("nothing to reload; :load a file first", 0))
  end
  local report = session:reload()
  print("reloaded " .. output.count(report.agents, "agent"))
  for _, loss in ipairs(report.lost) do
    local message = loss.agent
        and ('%s lost the %s "%s"'):format(tostring(loss.agent), loss.what, loss.name)
      or ('agent #%d is removed, since its final state "%s" is gone'):format(loss.id, loss.name)
    output.diagnose { level = "warning", message = message }
  end
  for _, name in ipairs(report.orphans) do
    local message = ('the file makes no machine "%s" now; its agents keep the old one'):format(name)
    output.diagnose { level = "warning", message = message }
  end
end

---@param session lodestate.cli.Session
---@param name string
local function snapshot(session, name)
  snapshots.take(session, name)
  print("took a snapshot at " .. clock(session))
end

---@param session lodestate.cli.Session
---@param name string
local function rewind(session, name)
  for _, agent in ipairs(snapshots.rewind(session, name).restarted) do
    local message = tostring(agent) .. " starts its `run` again, since no coroutine can be rewound"
    output.diagnose { level = "warning", message = message }
  end
  print(clock(session))
  agents.list(session, agents.FEW)
end

local function list_examples()
  local rows = {}
  for index, example in ipairs(examples.list) do
    rows[index] = { example.name, example.about }
  end
  output.print_columns(rows)
end

local function help()
  local rows = {}
  for index, command in ipairs(commands.list) do
    rows[index] = { (":%s %s"):format(command.name, command.takes or ""), command.about }
  end
  output.print_columns(rows)
  print("All else is Lua, and `_` is the last result. Tab completes; Ctrl-C stops what is running.")
end

---An argument in brackets is optional. `run` gets the session and the argument's text.
---@type { name: string, takes: string?, about: string, run: function }[]
commands.list = {
  {
    name = "tick",
    takes = "[N]",
    about = "call `step`, if any, and tick by `dt`; N times",
    run = tick,
  },
  { name = "until", takes = "EXPR", about = "tick until the expression is true", run = tick_until },
  {
    name = "why",
    takes = "[AGENT]",
    about = "the last move, and what stops each other",
    run = why,
  },
  {
    name = "agents",
    about = "the agents and their layers, states and requests",
    run = function(session)
      agents.list(session, agents.MANY)
    end,
  },
  {
    name = "watch",
    takes = "[AGENT|EXPR|off]",
    about = "print moves, requests and messages, or a value's changes",
    run = watch,
  },
  {
    name = "load",
    takes = "FILE",
    about = "start a new world from a file or example",
    run = load_file,
  },
  { name = "reload", about = "read the file again, keeping the agents", run = reload },
  { name = "snapshot", takes = "[NAME]", about = "remember the world as it is", run = snapshot },
  { name = "rewind", takes = "[NAME]", about = "go back to that snapshot", run = rewind },
  { name = "examples", about = "the examples that :load takes by name", run = list_examples },
  { name = "help", about = "this list", run = help },
  {
    name = "quit",
    about = "leave; so does Ctrl-D",
    run = function(session)
      session.over = true
    end,
  },
}

---The command in a line such as `help` or `tick 5`, which as Lua would be nil or a syntax error.
---@param line string
---@return string?
function commands.meant_by(line)
  local word, rest = line:match("^%s*(%l+)%s*$"), ""
  if not word then
    word, rest = line:match("^%s*(%l+)%s+(%w.-)%s*$")
  end
  for _, command in ipairs(commands.list) do
    if command.name == (word == "exit" and "quit" or word) and rawget(_G, word) == nil then
      local is_lua = rest ~= "" and script.compile("return " .. line, "=input")
      return not is_lua and command.name .. (rest ~= "" and " " .. rest or "") or nil
    end
  end
  return nil
end

---@param session lodestate.cli.Session
---@param name string
---@param argument string
function commands.run(session, name, argument)
  for _, command in ipairs(commands.list) do
    if command.name == name then
      local is_needed = command.takes and not command.takes:find("^%[")
      if argument == "" and is_needed or argument ~= "" and not command.takes then
        error(("usage: :%s %s"):format(name, command.takes or "alone"), 0)
      end
      return command.run(session, argument)
    end
  end
  error(("unknown command :%s; :help lists them"):format(name), 0)
end

return commands
