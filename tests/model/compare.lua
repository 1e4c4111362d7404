-- Plays a case on two implementations side by side.
local Player = require "model.player"
local reference = require "model.reference"

local compare = {}

local function first_difference(a, b)
  for index = 1, math.min(a.size, b.size) do
    if a.trace[index] ~= b.trace[index] then
      return index
    end
  end
  return a.size ~= b.size and math.min(a.size, b.size) + 1 or nil
end

local function excerpt(player, index)
  local lines, line = player:lines(), math.ceil(index / Player.FIELDS)
  lines[line] = (lines[line] or "(nothing more)") .. "   <--"
  return "  " .. table.concat(lines, "\n  ", math.max(1, line - 8), math.min(#lines, line + 3))
end

-- Nil if they agree, or else the difference in words and the number of the input that showed it.
function compare.players(engine, model, inputs, titles)
  titles = titles or { "engine", "model" }
  for number, input in ipairs(inputs) do
    model:play(input)
    local ok, failure = pcall(engine.play, engine, input)
    if model.gave_up and ok and (engine.surprise or input.op == "settle") then
      return nil -- Both met a cycle that needs no time. Where in it they stop is not defined.
    end
    local index = first_difference(engine, model)
    if index or not ok or engine.surprise then
      local text = "input %d (%s) %s\n%s:\n%s\n%s:\n%s"
      local raised = not ok and tostring(failure) or engine.surprise or "differs"
      index = index or 1
      local first, second = excerpt(engine, index), excerpt(model, index)
      return text:format(number, input.op, raised, titles[1], first, titles[2], second), number
    end
  end
  return nil
end

-- The same for a case, with the model's player as a third result.
function compare.case(lode, case)
  local engine, model = Player.new(lode, case.machine), Player.new(reference, case.machine)
  engine.notes_moments, model.notes_moments = true, true
  local difference, number = compare.players(engine, model, case.inputs)
  return difference, number, model
end

return compare
