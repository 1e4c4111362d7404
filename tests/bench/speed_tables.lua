-- The tables that put Lodestate's time beside hand-written Lua's. speed.lua measures each row.
local programs = require "bench.programs"
local report = require "bench.report"
local rows = require "bench.rows"
local soldier_file = require "bench.soldier_file"

local speed_tables = {}

local COLUMNS = {
  { lua = "lua5.4", title = "Lua 5.4" },
  { lua = "luajit", title = "LuaJIT" },
  { lua = "luajit", title = "LuaJIT, compiler off", option = "joff" },
}

-- The README's words for the rows that it shows.
local HEADLINES = {
  w5 = "run an `update` that asks about their state, as in most games",
  w6 = "also have rules, a cue and two layers",
  w2 = "wait on parameters and timers",
  w3 = "get a message and change state in every tick",
}

local function measure_once(column, row, count)
  local folder = programs.folder(column.lua)
  local words = { folder .. "/bin/lua", "tests/bench/speed.lua", row.name, count, column.option }
  if row.way == "held" or row.way == "ticked_by_c" then
    words[1] = folder .. "/bench/host_bench"
    table.insert(words, 2, "plain")
  end
  local ours, theirs = programs.numbers_in(programs.run(words))
  return { ours = ours / count * 1e9, theirs = theirs / count * 1e9, ratio = ours / theirs }
end

-- Returns the run with the median ratio.
local function measure(column, row, count, runs)
  local results = {}
  for i = 1, runs do
    results[i] = measure_once(column, row, count)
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

local function columns_for(options)
  local columns = {}
  for _, column in ipairs(COLUMNS) do
    if #options.luas > 1 or column.lua == options.luas[1] then
      columns[#columns + 1] = column
    end
  end
  return columns
end

-- What a frame costs, in milliseconds.
local function frames_table(columns)
  local headings, lines = { "ms for a tick of" }, {}
  local sizes = { { rows.w5, 200 }, { rows.w5, 2000 }, { rows.w6, 200 }, { rows.w6, 2000 } }
  for _, size in ipairs(sizes) do
    local row, count = size[1], size[2]
    local cells = { ("%s agents of %s"):format(report.whole(count), row.name:upper()) }
    for i, column in ipairs(columns) do
      headings[i + 1] = column.title
      append_figures(cells, measure_once(column, row, count).ours * count / 1e6)
    end
    lines[#lines + 1] = cells
  end
  return report.format("frames", headings, lines)
end

function speed_tables.speed(options)
  local columns = columns_for(options)
  local headings, short_headings, lines, short_lines = { "workload" }, { "agents that" }, {}, {}
  for i, column in ipairs(columns) do
    headings[i + 1], short_headings[i + 1] = column.title, column.title
  end
  for _, row in ipairs(options.rows or rows) do
    if can_run(row) then
      local cells, short_cells = { row.title }, { HEADLINES[row.name] }
      for i, column in ipairs(columns) do
        local result = measure(column, row, options.agents, options.runs)
        cells[i + 1] = ("%s (%s ns)"):format(
          report.figure(result.ratio),
          report.figure(result.ours)
        )
        append_figures(short_cells, result.ratio)
      end
      lines[#lines + 1] = cells
      short_lines[#short_lines + 1] = HEADLINES[row.name] and short_cells
    end
  end
  local text = report.format("speed", headings, lines)
  if options.rows then
    return text
  end
  return text .. report.format("headline", short_headings, short_lines) .. frames_table(columns)
end

function speed_tables.scale(options)
  local lines = {}
  for _, row in ipairs(options.rows or { rows.w5, rows.w2, rows.w3, rows.w4, rows["w4-c"] }) do
    if can_run(row) then
      local small = measure_once({ lua = options.luas[1] }, row, 10000)
      local large = measure_once({ lua = options.luas[1] }, row, 100000)
      lines[#lines + 1] = { row.title }
      append_figures(lines[#lines], small.ours, large.ours, large.ours / small.ours, large.ratio)
    end
  end
  local headings = { "workload", "ns at 10,000", "ns at 100,000", "growth", "ratio at 100,000" }
  return report.format("scale", headings, lines)
end

return speed_tables
