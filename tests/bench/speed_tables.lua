-- The tables that put Lodestate's time beside hand-written Lua's. speed.lua measures each row.
local programs = require "bench.programs"
local report = require "bench.report"
local rows = require "bench.rows"
local soldier_file = require "bench.soldier_file"

local speed_tables = {}

local LUA_TITLES = { ["lua5.4"] = "Lua 5.4", luajit = "LuaJIT" }

-- The README's words for the rows that it shows.
local HEADLINES = {
  w5 = "run an `update` that asks about their state, as in most games",
  ["w5-exact"] = "do the same with exact timing",
  w2 = "wait on parameters and timers",
  w3 = "get a message and change state in every tick",
}

local function measure_once(lua, row, count)
  local folder = programs.folder(lua)
  local words = { folder .. "/bin/lua", "tests/bench/speed.lua", row.name, count }
  if row.way == "held" or row.way == "ticked_by_c" then
    words[1] = folder .. "/bench/host_bench"
    table.insert(words, 2, "plain")
  end
  local ours, theirs = programs.numbers_in(programs.run(words))
  return { ours = ours / count * 1e9, theirs = theirs / count * 1e9, ratio = ours / theirs }
end

-- Returns the run with the median ratio.
local function measure(lua, row, count, runs)
  local results = {}
  for i = 1, runs do
    results[i] = measure_once(lua, row, count)
  end
  table.sort(results, function(one, other)
    return one.ratio < other.ratio
  end)
  return results[math.ceil(runs / 2)]
end

local function append_figures(cells, ...)
  for _, number in ipairs { ... } do
    cells[#cells + 1] = report.figure(number)
  end
end

local function can_run(row)
  return row.workload ~= "soldiers" or soldier_file.is_there_for(row.title)
end

local function judged(ratio, target)
  local excess = math.floor((ratio / target - 1) * 100 + 0.5)
  return ("%g: %s"):format(target, excess > 0 and ("missed by %d%%"):format(excess) or "met")
end

function speed_tables.speed(options)
  local target_headings, target_lines = { "workload" }, {}
  local headings, short_headings, lines, short_lines = { "workload" }, { "agents that" }, {}, {}
  for _, lua in ipairs(options.luas) do
    short_headings[#short_headings + 1] = LUA_TITLES[lua]
    target_headings[#target_headings + 1] = "target on " .. LUA_TITLES[lua]
    for _, heading in ipairs { LUA_TITLES[lua] .. ": ratio", "ns", "ns by hand" } do
      headings[#headings + 1] = heading
    end
  end
  for _, row in ipairs(options.rows or rows) do
    if can_run(row) then
      local cells, short_cells = { row.title }, { HEADLINES[row.name] }
      local target_cells = row.targets and { row.title }
      for _, lua in ipairs(options.luas) do
        local result = measure(lua, row, options.agents, options.runs)
        append_figures(cells, result.ratio, result.ours, result.theirs)
        append_figures(short_cells, result.ratio)
        if target_cells then
          target_cells[#target_cells + 1] = judged(result.ratio, row.targets[lua])
        end
      end
      target_lines[#target_lines + 1] = target_cells
      lines[#lines + 1] = cells
      short_lines[#short_lines + 1] = HEADLINES[row.name] and short_cells
    end
  end
  local text = report.format("speed", headings, lines)
    .. report.format("targets", target_headings, target_lines)
  return options.rows and text or text .. report.format("headline", short_headings, short_lines)
end

function speed_tables.scale(options)
  local lines = {}
  for _, row in ipairs(options.rows or { rows.w5, rows.w2, rows.w3, rows.w4, rows["w4-c"] }) do
    if can_run(row) then
      local small = measure_once(options.luas[1], row, 10000)
      local large = measure_once(options.luas[1], row, 100000)
      lines[#lines + 1] = { row.title }
      append_figures(lines[#lines], small.ours, large.ours, large.ours / small.ours, large.ratio)
    end
  end
  local headings = { "workload", "ns at 10,000", "ns at 100,000", "growth", "ratio at 100,000" }
  return report.format("scale", headings, lines)
end

return speed_tables
