-- lodestate repl [FILE]
local Session = require "lodestate.cli.repl.session"
local commands = require "lodestate.cli.repl.commands"
local output = require "lodestate.cli.output"
local script = require "lodestate.cli.script"
local show = require "lodestate.cli.repl.show"
local source = require "lodestate.cli.source"

local repl = {}

local EPILOG = [[
Examples:
   lodestate repl guard
   printf ':tick 300\n:why\n' | lodestate repl guard.lua]]

---@param command table
function repl.configure(command)
  command:summary("Try machines at a Lua prompt.")
  command:description(
    "A Lua prompt with `lode`, `world` and the file's agents ready; :help lists its commands. "
      .. "Piped input runs without prompts, and exits with 1 if any of it failed."
  )
  command:epilog(EPILOG)
  command:argument("file", source.FILE_HELP):args("?")
  source.configure(command)
end

---@alias lodestate.cli.Reader fun(prompt: string): string|false|nil false at Ctrl-C, nil at the end

---Byte by byte, so that a line that ends in a bare CR runs without waiting for more.
---@return lodestate.cli.Reader
local function pipe_reader()
  local previous, is_first = nil, true
  return function()
    local bytes, byte = {}, io.stdin:read(1)
    if previous == "\r" and byte == "\n" then
      byte = io.stdin:read(1)
    end
    while byte and byte ~= "\n" and byte ~= "\r" do
      bytes[#bytes + 1], byte = byte, io.stdin:read(1)
    end
    local line = table.concat(bytes)
    if is_first then
      script.check_encoding(line, "input")
    end
    previous, is_first = byte, false
    return (byte or bytes[1]) and (line:gsub("^\239\187\191", ""))
  end
end

---Without readline, the terminal itself edits the line, and there is no history or completion.
---@return lodestate.cli.Reader
local function plain_terminal_reader()
  local terminal = require "lodestate.terminal"
  io.stdin:setvbuf("no") -- so that `await_key` sees every line that has been pasted
  return function(prompt)
    io.stdout:write(prompt)
    io.stdout:flush()
    local line = terminal.await_key() and io.stdin:read("*l")
    if not line then
      io.stdout:write("\n")
    end
    return not terminal.interrupted() and line
  end
end

---Key by key, because readline's blocking call cannot drop a line at Ctrl-C.
---@param session lodestate.cli.Session
---@return lodestate.cli.Reader
---@return fun() close
local function readline_reader(session)
  local readline, terminal = require "readline", require "lodestate.terminal"
  local complete = require "lodestate.cli.repl.complete"
  readline.set_readline_name("lodestate")
  readline.set_options { histfile = "~/.lodestate_history", keeplines = 1000 }
  readline.set_complete_function(function(text, from, to)
    readline.set_completion_append_character("")
    local ok, matches = pcall(complete, session, text:sub(1, to), from)
    return ok and matches or {}
  end)
  local previous
  return function(prompt)
    local line, entered = false, false
    readline.handler_install(prompt, function(text)
      line, entered = text, true
      readline.handler_remove()
    end)
    while not entered and terminal.await_key() do
      readline.read_char()
    end
    if not entered then
      -- The next install drops the line. Here, handler_remove would use a file after closing it.
      readline.sigcleanup()
    end
    if not line then
      io.stdout:write(entered and "\n" or "^C\n")
      io.stdout:flush()
    elseif line:find("%S") and line ~= previous then
      readline.add_history(line)
      previous = line
    end
    return line
  end,
    readline.save_history
end

---Reads on until the text is an expression, a block, or wrong beyond mending.
---@param text string
---@param read lodestate.cli.Reader
---@return function? chunk
---@return string? cause nil if the input was dropped
local function compile(text, read)
  while true do
    local chunk, unfinished = script.compile("return " .. text, "=input")
    if chunk then
      return chunk
    end
    local block, cause = script.compile(text, "=input")
    local goes_on = not block and (cause .. "\n" .. unfinished .. "\n"):find("<eof>'?\n")
    -- Lua blames the end for a quote left open too, which only a backslash carries over a line.
    if goes_on and (cause .. unfinished):find("unfinished string") then
      goes_on = text:find("\\z?%s*$")
    end
    local line = goes_on and read(">> ")
    if not line then
      return block, (not goes_on or line == nil) and cause or nil
    end
    text = text .. "\n" .. line
  end
end

---@param ... any
local function print_results(...)
  local shown = {}
  for index = 1, select("#", ...) do
    shown[index] = show((select(index, ...)))
  end
  if shown[1] then
    rawset(_G, "_", (...))
    print(table.concat(shown, "\t"))
  end
end

---@param session lodestate.cli.Session
---@param line string
---@param read lodestate.cli.Reader
---@return fun()? action
function repl.parse(session, line, read)
  local name, argument = line:match("^%s*:([^:%s]+)%s*(.-)%s*$")
  if name then
    return function()
      commands.run(session, name, argument)
    end
  end
  local meant = commands.meant_by(line)
  if meant then
    return function()
      error(("commands begin with a colon; did you mean :%s?"):format(meant), 0)
    end
  end
  local chunk, cause = compile(line, read)
  return (chunk or cause) and function()
    print_results((chunk or error(cause, 0))())
  end
end

---@param action fun()
---@return boolean ok
---@return boolean interrupted
local function attempt(action)
  local terminal = require "lodestate.terminal"
  local ok, failure = terminal.interruptible(action, script.traceback)
  if not ok then
    output.failure(failure)
  end
  io.stdout:flush()
  return ok, terminal.interrupted()
end

---@param args { file: string? }
---@return integer status
function repl.run(args)
  local jit = rawget(_G, "jit")
  if jit then
    jit.off() -- compiled loops call no hook, so Ctrl-C could not stop them
    jit.flush()
  end
  local terminal = require "lodestate.terminal"
  local session = Session.new(args, terminal.is_terminal(0) and terminal.is_terminal(1))
  local read, close = pipe_reader(), nil
  if session.interactive then
    local has_readline = pcall(require, "readline")
    if has_readline then
      read, close = readline_reader(session)
    else
      read = plain_terminal_reader()
    end
    print(
      ("Lodestate %s on %s. :help lists the commands."):format(
        require("lodestate").version,
        _VERSION
      )
    )
    if not has_readline then
      print("For history and Tab completion, install the Lua module `readline`.")
    end
  end
  local sound = not args.file
    or attempt(function()
      commands.run(session, "load", args.file)
    end)
  if not sound and not session.interactive then
    return 1
  end
  while not session.over do
    local line = read("> ")
    local action = line and repl.parse(session, line, read)
    if action then
      local ok, interrupted = attempt(action)
      sound, session.over = sound and ok, session.over or interrupted and not session.interactive
    end
    session.over = session.over or line == nil
  end
  if close then
    close()
  end
  return (sound or session.interactive) and 0 or 1
end

return repl
