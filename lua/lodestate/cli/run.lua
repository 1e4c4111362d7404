-- lodestate run SCRIPT [ARGS]
local files = require "lodestate.cli.files"
local output = require "lodestate.cli.output"
local script = require "lodestate.cli.script"

local unpack = rawget(table, "unpack") or rawget(_G, "unpack")

local run = {}

---@param command table
function run.configure(command)
  command:summary("Run a Lua script or an example.")
  command:description("Run a Lua script, or an example by name, with `lodestate` ready to require.")
  command:epilog(
    "Examples:\n   lodestate run miner\n   lodestate run --record trace.jsonl game.lua"
  )
  command:argument("script", "A Lua file, or the name of an example.")
  command:argument("args", "The script's `arg`. After `--`, even --record is passed on."):args("*")
  command
    :option("--record", "Write a trace for `inspect`. A second world goes to FILE-2, and so on.")
    :argname("FILE")
end

---Puts `--` before the script, so that the script's own options reach it.
---@param words string[]
---@return string[]
function run.arrange(words)
  local own, passed, verbatim = { words[1] }, {}, false
  for index = 2, #words do
    local word = words[index]
    local records = word == "--record" or word:find("^%-%-record=") or own[#own] == "--record"
    if not verbatim and word == "--" then
      verbatim = true
    elseif not verbatim and (records or #passed == 0 and word:find("^%-")) then
      own[#own + 1] = word
    else
      passed[#passed + 1] = word
    end
  end
  if own[#own] ~= "--record" then
    own[#own + 1] = "--"
    for _, word in ipairs(passed) do
      own[#own + 1] = word
    end
  end
  return own
end

---@param path string
---@param number integer
---@return string
local function numbered(path, number)
  local stem, extension = path:match("^(.*[^/\\])(%.%w+)$")
  return number == 1 and path or ("%s-%d%s"):format(stem or path, number, extension or "")
end

---Records each world that is made from now on.
---@param path string
---@return fun() finish
local function record_worlds(path)
  local stops = {}
  local function record(world)
    -- Through pcall, so that a failure does not name this line as its place.
    local ok, stop = pcall(world.record, world, numbered(path, #stops + 1))
    stops[#stops + 1] = ok and stop or error(stop, 0)
  end
  local stop_watching = require("lodestate").observe { world = record }
  return function()
    stop_watching()
    for _, stop in ipairs(stops) do
      local ok, problem = stop()
      if not ok then
        error(problem, 0)
      end
    end
    if #stops == 0 then
      output.diagnose { level = "warning", message = "no world was made, so nothing was recorded" }
    elseif #stops > 1 then
      local more = #stops == 2 and "" or " to " .. numbered(path, #stops)
      io.stderr:write(
        ("recorded %d worlds: %s and %s%s\n"):format(#stops, path, numbered(path, 2), more)
      )
    end
  end
end

---@param args { script: string, args: string[], record: string? }
---@return integer status
function run.run(args)
  local path = script.locate(args.script)
  if args.record and (args.record:lower():find("%.lua$") or files.same(args.record, path)) then
    error(("--record takes the trace to write, and %s is a script"):format(args.record), 0)
  end
  if path:lower():find("%.ext$") then
    error(("%s is a Gem file, which has nothing to run; try `lodestate repl`"):format(path), 0)
  end
  local chunk = script.load(path)
  local finish = args.record and record_worlds(args.record)
  rawset(_G, "arg", { [0] = path, unpack(args.args) })
  local ok, failure = script.call(function()
    chunk(unpack(args.args))
  end)
  if not ok then
    output.failure(failure)
  end
  if finish then
    finish()
  end
  return ok and 0 or 1
end

return run
