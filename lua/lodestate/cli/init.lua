-- The `lodestate` command. Each subcommand is the module of its name, which returns
-- `configure(command)` for argparse and `run(args)` for the exit status.
local argparse = require "argparse"
local failures = require "lodestate.cli.failures"
local output = require "lodestate.cli.output"

local cli = {}

local COMMANDS = { "run", "repl", "check", "playtest", "route", "graph", "import", "inspect" }

local EPILOG = [[
Example:
   lodestate repl guard

`lodestate COMMAND --help` says more. The exit status is 0, 1 for errors, or 2 for usage.]]

---Only the chosen command is loaded, so that none needs another's dependencies.
---@param word string?
---@return string[]
local function commands_for(word)
  for _, name in ipairs(COMMANDS) do
    if name == word then
      return { name }
    end
  end
  return COMMANDS
end

---`print` reports no failure, so stdout is asked at the end whether all of it was written.
---@param status integer
---@return integer status
local function finish_output(status)
  local flushed, cause = io.stdout:flush()
  if flushed and not require("lodestate.terminal").has_output_failed() then
    return status
  end
  output.failure("cannot write the output: " .. (cause or "a write failed; the disk may be full"))
  return 1
end

---@param text string
local function print_and_exit(text)
  print(text)
  os.exit(finish_output(0))
end

---@param command table the parser or one of its commands
---@param message string
local function refuse_usage(command, message)
  io.stderr:write(command:get_usage(), "\n\nlodestate: error: ", message, "\n")
  os.exit(2)
end

---Gives the command its --help, and its way of refusing a command line.
---@param command table the parser or one of its commands
---@return table command
local function prepared(command)
  command.error = refuse_usage
  return command:add_help {
    action = function()
      print_and_exit(command:get_help())
    end,
  }
end

---@param names string[]
---@return table parser
local function make_parser(names)
  local parser = argparse("lodestate", "Run, question, check and draw state machines.", EPILOG)
  prepared(parser):command_target("command"):help_max_width(100)
  parser:flag("--version", "Show the version and exit."):action(function()
    print_and_exit("lodestate " .. require("lodestate").version)
  end)
  for _, name in ipairs(names) do
    require("lodestate.cli." .. name).configure(prepared(parser:command(name)))
  end
  return parser
end

---@param words string[] the command line, without the program
---@return integer status
function cli.main(words)
  local names = commands_for(words[1])
  local first = require("lodestate.cli." .. names[1])
  if #names == 1 and first.arrange then
    words = first.arrange(words)
  end
  local args = make_parser(names):parse(words)
  local ok, status = pcall(function()
    failures.note_refusals()
    return require("lodestate.cli." .. args.command).run(args)
  end)
  if not ok then
    output.failure(status)
    return 1
  end
  return finish_output(status)
end

return cli
