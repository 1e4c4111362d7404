-- W4 in C, with two worlds on two threads over one machine, beside one world on one thread.
local programs = require "bench.programs"
local report = require "bench.report"
local soldier_file = require "bench.soldier_file"
local timing = require "bench.timing"

local function on(threads)
  local sampler = {}
  function sampler.sample()
    local output = programs.output("bench/soldiers_bench", soldier_file.path, 10000, 200, threads)
    return (programs.numbers_in(output))
  end
  return sampler
end

if soldier_file.is_there_for("threads") then
  local two, one, ratio = timing.compare(on(2), on(1), 9)
  report.table("threads", { "W4 in C", "ms for a tick", "ratio" }, {
    { "one world on one thread", report.figure(one * 1e3), "1" },
    { "two worlds on two threads", report.figure(two * 1e3), report.figure(ratio) },
  })
end
