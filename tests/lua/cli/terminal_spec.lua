-- The command in a real terminal, which tmux provides.
local command = require "support.command"
local quote = command.quote

if not command.has("tmux") then
  return pending("the terminal: tmux is not installed")
elseif not pcall(require, "readline") then
  return pending("the terminal: this Lua has no readline")
end

local SPINNER = [[
  name = "spinner", start = "idle",
  requests = { ["wind-up"] = {} },
  moved = function(owner) owner.moves = (owner.moves or 0) + 1 end,
  states = {
    idle = {
      update = function(owner)
        owner.begun = (owner.begun or 0) + 1
        for _ = 1, 500 do end
        owner.done = (owner.done or 0) + 1
      end,
    },
    spin_update = { update = function() print("spinning"); while true do end end },
    spin_run = { run = function(_, agent) agent:wait(); print("spinning"); while true do end end },
    spin_caught = {
      update = function()
        print("spinning")
        while true do pcall(function() while true do end end) end
      end,
    },
    wound = { tags = { "wind-up" }, from = { "idle" } },
  },]]

local function tmux(words)
  return command.shell(
    ("tmux -f /dev/null -S %s %s 2>&1"):format(quote(command.path("socket")), words)
  )
end

local function screen(with_colour)
  return (
    tmux("capture-pane -p -J" .. (with_colour and " -e" or "")):gsub(" +\n", "\n"):gsub("%s+$", "")
  )
end

local function await(pattern)
  for _ = 1, 500 do -- only a hang runs out of these
    if screen():find(pattern) then
      return
    end
    command.shell("sleep 0.02")
  end
  error(("expected %q on the screen:\n%s"):format(pattern, screen()), 2)
end

local function press(keys)
  tmux("send-keys " .. keys)
end

local function type_in(text)
  tmux("send-keys -l -- " .. quote(text))
end

local function clear()
  press("C-l")
  await("^>$")
end

-- Types a line on a cleared screen.
local function enter(line, pattern)
  clear()
  type_in(line)
  press("Enter")
  await(pattern)
end

local function launch(words, variables)
  local line =
    "env -u NO_COLOR HOME=%s INPUTRC=/dev/null TERM=xterm %s %s %s; echo status $?; read _"
  line = line:format(quote(command.path("")), variables or "", command.program, words)
  -- The trap keeps the shell alive at Ctrl-C.
  tmux("new-session -d -x 120 -y 400 sh -c " .. quote("trap : INT; " .. line))
end

local function start()
  launch("repl " .. quote(command.machine("spinner.lua", SPINNER)))
  await("spinner #1.*\n>$")
end

after_each(function()
  tmux("kill-server")
  command.clean()
end)

describe("the prompt in a terminal", function()
  before_each(start)

  local function completes(typed, completed)
    type_in(typed)
    press("Tab")
    await("^> " .. completed:gsub("%p", "%%%0") .. "$")
    press("C-u")
    await("^>$")
  end

  it("completes commands, globals, methods, states and requests", function()
    clear()
    completes(":unt", ":until")
    completes(":load plat", ":load platformer")
    completes("print(1,age", "print(1,agent")
    completes("agent:set_su", "agent:set_subset(")
    completes("lode.mach", "lode.machine")
    completes('agent:change("w', 'agent:change("wound"')
    completes("agent:request 'w", "agent:request 'wind-up'")
    completes(':until agent:state() == "sp', ':until agent:state() == "spin_')
  end)

  it("continues a line, and drops it at Ctrl-C", function()
    enter("6 *", "\n>>$")
    type_in("7\n")
    await("\n42\n>$")
    enter("if true then", "\n>>$")
    type_in("half a line")
    await("half a line$")
    press("C-c")
    await("%^C\n>$")
    enter("'whole'", "\nwhole\n>$")
  end)

  it("keeps its history for the next time, and leaves at Ctrl-D", function()
    enter("40 + 2", "\n42\n>$")
    press("C-d")
    await("status 0")
    tmux("rename-session old")
    start()
    tmux("kill-session -t old")
    press("Up Enter")
    await("> 40 %+ 2\n42\n>$")
  end)

  it("returns from an endless handler or coroutine at every Ctrl-C", function()
    enter("other = world:spawn(machine, {})", "\n>$")
    for _, state in ipairs { "spin_update", "spin_run", "spin_caught", "spin_run" } do
      enter(("agent:change(%q)"):format(state), "\n>$")
      enter("agent:settle()", "\n>$")
      enter(":tick 5", "spinning$")
      press("C-c")
      await('spinner.lua:%d+: error: spinner #1, state "' .. state .. '".*interrupted.*\n>$')
      enter("agent:state(), other:owner().done == world:ticks()", "\n" .. state .. "%s+true\n>$")
    end
  end)

  it("returns from many endless handlers at one Ctrl-C", function()
    enter("for _ = 1, 20 do world:spawn(machine, {}, { state = 'spin_update' }) end", "\n>$")
    enter(":tick 5", "spinning$")
    press("C-c")
    await("interrupted.*\n>$")
    enter("world:ticks(), #world:agents()", "\n1%s+21\n>$")
  end)

  it("says why when Ctrl-C ends an :until", function()
    enter(":until world:ticks() == 1 and print('going')", "going$")
    press("C-c")
    await("spinner #1 is in idle.*interrupted; still false.*\n>$")
  end)

  it("stops an endless :until or loop between two handlers", function()
    enter("function step() if not told then told = true; print('going') end end", "\n>$")
    for _, line in ipairs {
      ":until false",
      ":tick 999999999",
      "while true do step(); world:tick(1) end",
    } do
      enter("told = false", "\n>$")
      enter(line, "going$")
      press("C-c")
      await("\n>$")
      enter("agent:owner().done == world:ticks()", "\ntrue\n>$")
    end
  end)
end)

describe("the prompt without readline", function()
  it("reads lines, drops one at Ctrl-C, and leaves at Ctrl-D", function()
    launch("repl", "LUA_INIT=package.preload.readline=error")
    await("install the Lua module `readline`.\n>$")
    type_in("6 *\n7\n")
    await("42\n>$")
    type_in("half")
    await("half$")
    press("C-c")
    await("%^C\n>$")
    type_in("'whole'\n")
    await("\nwhole\n>$")
    press("C-d")
    await("status 0")
  end)
end)

describe("colour in a terminal", function()
  it("marks an error", function()
    launch("run absent.lua")
    await("status 1")
    assert.matches("\27%[31merror:", screen(true))
  end)

  it("is off with NO_COLOR", function()
    launch("run absent.lua", "NO_COLOR=1")
    await("error:.*status 1")
    command.refute(screen(true), "\27")
  end)
end)
