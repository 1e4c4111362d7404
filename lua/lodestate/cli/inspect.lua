-- lodestate inspect TRACE [-o PAGE]
local json = require "cjson"
local files = require "lodestate.cli.files"
local output = require "lodestate.cli.output"
local trace = require "lodestate.cli.trace"

local inspect = {}

local ASSETS = debug.getinfo(1, "S").source:match("^@(.-)[^/\\]*$") .. "inspector/"

---@param command table
function inspect.configure(command)
  command:summary("Turn a trace into a page to explore.")
  command:description(
    "Turn a trace from `run --record` or world:record into one HTML page that works offline."
  )
  command:epilog(
    "Example:\n   lodestate run --record soldier.jsonl soldier\n   lodestate inspect soldier.jsonl"
  )
  command:argument("trace", "A trace. It may be unfinished, or cut off by a crash.")
  command
    :option("-o --output", "Where to write; - is stdout. By default, the trace's name with .html.")
    :argname("PAGE")
end

---@param name string
---@return string
local function asset(name)
  local file, problem = io.open(ASSETS .. name, "rb")
  if not file then
    error("the installation is incomplete: " .. problem, 0)
  end
  local text = file:read("*a")
  file:close()
  return text
end

---@param recorded lodestate.cli.Trace
---@param title string
---@return string html
local function make_page(recorded, title)
  local data = ('{"title":%s,"ending":"%s","lastLine":%d,"lines":[%s]}'):format(
    json.encode(title),
    recorded.ending,
    recorded.last_line,
    table.concat(recorded.lines, ",")
  )
  return (
    asset("page.html"):gsub("{{([%w.]+)}}", function(name)
      -- Without a `<`, no name can end the element that holds the data.
      return name == "data" and data:gsub("<", "\\u003c") or asset(name)
    end)
  )
end

---@param number integer
---@param noun string
---@return string
local function counted(number, noun)
  return ("%d %s%s"):format(number, noun, number == 1 and "" or "s")
end

---@param args { trace: string, output: string? }
---@return integer status
function inspect.run(args)
  local recorded = trace.read(args.trace)
  if recorded.ending == "cut" then
    output.diagnose {
      level = "warning",
      file = args.trace,
      line = recorded.last_line,
      message = "the trace is cut off in this line; the page shows all before it",
    }
  end
  local page = make_page(recorded, args.trace:match("[^/\\]*$"))
  local path = args.output or args.trace:gsub("%.%w+$", "") .. ".html"
  if path == "-" then
    io.stdout:write(page)
    return 0
  elseif files.same(path, args.trace) then
    error(("the page would replace the trace %s; choose another with -o"):format(path), 0)
  end
  files.write(path, page)
  local agents, moves = counted(recorded.agents, "agent"), counted(recorded.moves, "move")
  print(("wrote %s: %s, %s"):format(output.visible(path), agents, moves))
  return 0
end

return inspect
