-- ./dev bench [PART...]. docs/performance.md has the method.
local programs = require "bench.programs"
local soldiers = require "bench.workloads.soldiers"
local timing = require "bench.timing"

local parts = { crowds = require "bench.crowds" }

local function speed(count)
  local title = count .. " agents, ns each"
  print(("%-24s %9s %9s %7s  %s"):format(title, "Lodestate", "by hand", "ratio", "checksum"))
  for row = 1, 5 do
    io.write(programs.output("bin/lua", "tests/bench/speed.lua", row, count))
    io.flush()
  end
end

function parts.speed()
  speed(10000)
end

function parts.scale()
  speed(100000)
  print()
  speed(1000000)
end

function parts.memory()
  io.write(programs.output("bench/memory_bench"))
end

function parts.loading()
  io.write(programs.output("bench/gem_bench"))
end

function parts.threads()
  if not soldiers.is_available() then
    print("threads skipped: there is no " .. soldiers.path)
    return
  end
  local function on(threads)
    return {
      sample = function()
        return programs.numbers("bench/soldiers_bench", soldiers.path, 10000, 200, threads)
      end,
    }
  end
  local two, one, ratio = timing.compare(on(2), on(1), 9)
  local line = "W4 from C, a tick: two worlds on two threads %.3f ms, one world %.3f ms, ratio %.2f"
  print(line:format(two * 1e3, one * 1e3, ratio))
end

for i, name in ipairs(#arg > 0 and arg or { "speed", "memory", "crowds", "loading", "threads" }) do
  if not parts[name] then
    io.stderr:write("usage: ./dev bench [speed] [memory] [crowds] [loading] [threads] [scale]\n")
    os.exit(2)
  end
  io.write(i > 1 and "\n" or "")
  parts[name]()
end
