-- ./dev bench [PART...] prints the tables of docs/performance.md, which has the method.
package.path = "tests/?.lua;" .. package.path
local argparse = require "argparse"
local programs = require "bench.programs"
local report = require "bench.report"
local rows = require "bench.rows"
local speed_tables = require "bench.speed_tables"

local function script(name)
  return function(options)
    return programs.run { programs.folder(options.luas[1]) .. "/bin/lua", "tests/bench/" .. name }
  end
end

local function metered(name, argument)
  return function(options)
    local host = programs.folder(options.luas[1]) .. "/bench/host_bench"
    return programs.run { host, "metered", "tests/bench/" .. name, argument }
  end
end

local function loading(options)
  return programs.run { programs.folder(options.luas[1]) .. "/bench/gem_bench" } .. "\n"
end

local PARTS = {
  { "speed", speed_tables.speed, "each workload beside hand-written Lua, on both Luas" },
  { "scale", speed_tables.scale, "100,000 agents beside 10,000" },
  { "memory", metered("memory.lua", "agents"), "the bytes of an agent" },
  { "collector", metered("memory.lua", "collector"), "worlds that are dropped, not closed" },
  { "layers", metered("layers.lua"), "an agent with three layers beside four agents" },
  { "snapshots", script("snapshots.lua"), "a snapshot and a rewind" },
  { "recording", script("recording.lua"), "the cost of world:record" },
  { "growth", script("growth.lua"), "ten times the size, and repeated errors" },
  { "crowds", script("crowds.lua"), "sleeping agents, spawning and removing" },
  { "threads", script("threads.lua"), "two worlds on two threads" },
  { "playtest", script("playtest.lua"), "planted bugs, beside plain random input" },
  { "loading", loading, "Gem files" },
  { "against", require "bench.against", "instructions and bytes beside --commit; not by default" },
}

local function names_of(list, key)
  local names = {}
  for i, item in ipairs(list) do
    names[i] = item[key]
  end
  return names
end

local function read_options()
  local help = { "Parts:" }
  for _, part in ipairs(PARTS) do
    help[#help + 1] = ("   %-11s%s"):format(part[1], part[3])
  end
  local parser = argparse("./dev bench", "Measures Lodestate.", table.concat(help, "\n"))
  parser:argument("part", "The parts to run."):args("*"):choices(names_of(PARTS, 1)):argname("PART")
  parser:option("--lua", "Use only this Lua."):choices { "lua5.4", "luajit" }
  parser
    :option("--row", "Run only this row. It can be repeated.")
    :count("*")
    :choices(names_of(rows, "name"))
  parser:option("--agents", "The size of the crowd, for speed.", "10000"):convert(tonumber)
  parser
    :option("--runs", "The number of runs whose median counts, for speed.", "3")
    :convert(tonumber)
  parser:option("--commit", "What to compare with, for against.", "HEAD")
  parser:flag("--write", "Put the tables into the manual too.")
  local options = parser:parse()
  if options.write and (options.lua or #options.row > 0 or options.agents ~= 10000) then
    parser:error("--write takes whole tables, so it cannot go with --lua, --row or --agents")
  end
  options.luas = options.lua and { options.lua } or { "lua5.4", "luajit" }
  for i, name in ipairs(options.row) do
    options.rows = options.rows or {}
    options.rows[i] = rows[name]
  end
  return options
end

local function write_into_manual(output)
  for path in programs.run({ "sh", "-c", "ls README.md docs/*.md" }):gmatch("[^\n]+") do
    local file = assert(io.open(path, "rb"))
    local page = file:read("*a")
    file:close()
    local pasted = report.paste(page, output)
    if pasted ~= page then
      file = assert(io.open(path, "wb"))
      assert(file:write(pasted))
      assert(file:close())
    end
  end
end

local options, wanted, failed = read_options(), {}, false
for _, name in ipairs(options.part) do
  wanted[name] = true
end
for _, part in ipairs(PARTS) do
  local name, run = part[1], part[2]
  if wanted[name] or (#options.part == 0 and name ~= "against") then
    local ok, output = pcall(run, options)
    if ok then
      io.stdout:write(output):flush()
    else
      io.stderr:write(("%s: %s\n\n"):format(name, output))
      failed = true
    end
    if ok and options.write then
      write_into_manual(output)
    end
  end
end
os.exit(failed and 1 or 0)
