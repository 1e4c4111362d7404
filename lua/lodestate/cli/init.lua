-- The `lodestate` command. Each subcommand is the module of its name, which returns
-- `configure(command)` for argparse and `run(args)` for the exit status.
local argparse = require "argparse"
local output = require "lodestate.cli.output"

local cli = {}

local COMMANDS = { "run", "repl", "check", "route", "graph", "inspect" }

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

---@param names string[]
---@return table parser
local function make_parser(names)
  local parser = argparse("lodestate", "Run, question, check and draw state machines.", EPILOG)
  parser:command_target("command"):help_max_width(100)
  parser:flag("--version", "Show the version and exit."):action(function()
    print("lodestate " .. require("lodestate").version)
    os.exit(0)
  end)
  for _, name in ipairs(names) do
    require("lodestate.cli." .. name).configure(parser:command(name))
  end
  function parser.error(command, message)
    io.stderr:write(command:get_usage(), "\n\nlodestate: error: ", message, "\n")
    os.exit(2)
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
  local ok, status = pcall(require("lodestate.cli." .. args.command).run, args)
  if not ok then
    output.failure(status)
    return 1
  end
  local flushed, cause = io.stdout:flush()
  if not flushed then
    output.failure("cannot write the output: " .. cause)
    return 1
  end
  return status
end

return cli
