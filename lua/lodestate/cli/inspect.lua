-- lodestate inspect TRACE [-o PAGE | --follow [--port PORT]]
local files = require "lodestate.cli.files"
local output = require "lodestate.cli.output"

local inspect = {}

local EPILOG = [[
Examples:
   lodestate run --record soldier.jsonl soldier
   lodestate inspect soldier.jsonl
   lodestate inspect --follow game.jsonl]]

---@param word string
---@return integer? port
---@return string? problem
local function to_port(word)
  local port = tonumber(word:match("^%d+$") or "")
  if port and port <= 65535 then
    return port
  end
  return nil, ("a port is a number from 0 to 65535, not '%s'"):format(output.visible(word))
end

---@param command table
function inspect.configure(command)
  command:summary("Turn a trace into a page to explore.")
  command:description(
    "Turn a trace from `run --record` or world:record into one HTML page that works offline."
  )
  command:epilog(EPILOG)
  command:argument("trace", "A trace. It may be unfinished, or cut off by a crash.")
  command:mutex(
    command
      :option(
        "-o --output",
        "Where to write; - is stdout. By default, the trace's name with .html."
      )
      :argname("PAGE"),
    command:flag("--follow", "Serve the page to this computer while the game writes the trace.")
  )
  command:option("--port", "The port for --follow. By default, any that is free."):convert(to_port)
end

---@param trace_path string
---@param path string
local function write_page(trace_path, path)
  local recorded = require("lodestate.cli.trace").read(trace_path)
  if recorded.ending == "cut" then
    output.diagnose {
      level = "warning",
      file = trace_path,
      line = recorded.last_line,
      message = "the trace is cut off in this line; the page shows all before it",
    }
  end
  local page = require("lodestate.cli.inspect.page").holding(recorded, trace_path)
  if path == "-" then
    output.write(page)
    return
  elseif files.same(path, trace_path) then
    error(("the page would replace the trace %s; choose another with -o"):format(path), 0)
  end
  files.write(path, page)
  local agents, moves = output.count(recorded.agents, "agent"), output.count(recorded.moves, "move")
  output.write(("wrote %s: %s, %s\n"):format(output.visible(path), agents, moves))
end

---@param args { trace: string, output: string?, follow: boolean?, port: integer? }
---@return integer status
function inspect.run(args)
  output.need("cjson", "lua-cjson", "inspect")
  if args.follow then
    output.need("socket", "luasocket", "--follow")
    require("lodestate.cli.inspect.follow")(args.trace, args.port or 0)
  elseif args.port then
    error("--port goes with --follow", 0)
  else
    write_page(args.trace, args.output or args.trace:gsub("%.%w+$", "") .. ".html")
  end
  return 0
end

return inspect
