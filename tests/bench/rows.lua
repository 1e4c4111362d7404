-- The rows of the speed tables. `rate` is the share of the agents that the game touches in a tick,
-- and `way` names a function in speed.lua where the row is not measured in the ordinary way.
local rows = {}

local function add(name, title, workload, details)
  local row = details or {}
  row.name, row.title, row.workload = name, title, workload
  rows[#rows + 1], rows[name] = row, row
end

add("w5", "W5: each `update` asks `has` and `time`", "characters", { rate = 0.01 })
add("w5-exact", "W5 with exact timing", "characters", { rate = 0.01, variant = "exact" })
add("w6", "W6: W5 with rules, a cue and two layers", "fighters", { rate = 0.01 })
add("w5-held", "W5 in a world that C holds", "characters", { rate = 0.01, way = "held" })
add("w1", "W1: each runs an `update`", "miners")
add("w1-from-c", "W1, ticked by `lode_world_tick`", "miners", { way = "ticked_by_c" })
add("w2", "W2: rules, 1% written", "guards", { rate = 0.01 })
add("w2-cold", "W2, 1% written, cold cache", "guards", { rate = 0.01, way = "cold" })
add("w2-all", "W2, all written", "guards", { rate = 1 })
add("w3", "W3: a message and a move each", "players")
add("w4", "W4: real soldiers", "soldiers", { way = "soldiers" })
add("w4-c", "W4 through the C interface alone", "soldiers", { way = "soldiers_in_c" })

function rows.workload(row)
  local workload = require("bench.workloads." .. row.workload)
  return row.variant and workload[row.variant] or workload
end

return rows
