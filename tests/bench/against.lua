-- Compares this checkout with another commit, in counts that a busy machine does not disturb:
-- instructions for an agent's tick, and bytes for an agent.
local programs = require "bench.programs"
local report = require "bench.report"
local rows = require "bench.rows"
local soldier_file = require "bench.soldier_file"

-- Callgrind's profiles stay in the build folder, for callgrind_annotate.
local function count(host, row, tree, modules)
  local profile = ("%s/%s.callgrind"):format(modules, row.name)
  local paths = ("%s/lua/?.lua;%s/lua/?/init.lua %s/?.so"):format(tree, tree, modules)
  local bytes =
    programs.run({ host, "metered", "tests/bench/counted.lua", "bytes", row.name }, paths)
  local ticks = programs.run({
    "valgrind",
    "--quiet",
    "--tool=callgrind",
    "--toggle-collect=call_counted",
    "--callgrind-out-file=" .. profile,
    host,
    "metered",
    "tests/bench/counted.lua",
    "instructions",
    row.name,
  }, paths)
  local file = assert(io.open(profile))
  local instructions = tonumber(file:read("*a"):match("\nsummary: (%d+)"))
  file:close()
  return instructions / tonumber(ticks), tonumber(bytes)
end

return function(options)
  local lua = options.luas[1]
  local hash = programs.run({ "git", "rev-parse", "--verify", options.commit .. "^{commit}" })
  hash = hash:match("%x+")
  programs.run { "tests/bench/build.sh", lua, hash }
  local folder, tree = programs.folder(lua), "build/timed/" .. hash
  local host, lines = folder .. "/bench/host_bench", {}
  local usual = { rows.w1, rows.w2, rows["w2-all"], rows.w3, rows.w4, rows.w5, rows.w6 }
  for _, row in ipairs(options.rows or usual) do
    if row.workload ~= "soldiers" or soldier_file.is_there_for(row.title) then
      local here, bytes_here = count(host, row, ".", folder)
      local there, bytes_there = count(host, row, tree, tree .. "/" .. lua)
      lines[#lines + 1] = {
        row.title,
        ("%.1f"):format(here),
        ("%.1f"):format(there),
        ("%+.1f%%"):format((here / there - 1) * 100),
        report.whole(bytes_here),
        report.whole(bytes_there),
      }
    end
  end
  local at = "at " .. hash:sub(1, 7)
  return report.format("against", { "workload", "instructions", at, "change", "bytes", at }, lines)
end
