-- Finds the messages and requests that take data, among those that the robot gives without any.
-- A description does not show functions, so it gives marked data and sees where that goes.
local Game = require "lodestate.playtest.game"
local checks = require "lodestate.playtest.checks"
local sorted_keys = require("lodestate.playtest.options").sorted_keys

local data = {}

local debug, jit = rawget(_G, "debug"), rawget(_G, "jit")

---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@return table<string, table> markers for the inputs of the plan that the user has said nothing of
local function markers_for(test, plan)
  local markers = {}
  for _, step in ipairs(plan) do
    if (step[1] == "send" or step[1] == "request") and not test.options.inputs[step[2]] then
      markers[step[2]] = {}
    end
  end
  return markers
end

---The inputs whose data some handler has as its third argument.
---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@return string[]
function data.named(test, plan)
  local markers, names, found = markers_for(test, plan), {}, {}
  if not (next(markers) and debug and debug.sethook) or debug.gethook() then
    return {}
  end
  for name, marker in pairs(markers) do
    names[marker] = name
  end
  local game, owners = Game.new(test, plan), {}
  for _, agent in ipairs(game.world:agents()) do
    owners[agent:owner() or owners] = true
  end
  game.markers = markers
  local was_compiling = jit and jit.status()
  if was_compiling then -- Compiled code calls no hook.
    jit.off()
    jit.flush()
  end
  debug.sethook(function()
    local argument, value = debug.getlocal(2, 3)
    local is_named = names[value] and not argument:find("^[(_]")
    if is_named and owners[select(2, debug.getlocal(2, 1)) or owners] then
      found[names[value]] = true
    end
  end, "c")
  game:play_all(plan)
  debug.sethook()
  if was_compiling then
    jit.on()
  end
  game.world:close()
  return sorted_keys(found)
end

---The inputs that may have caused the fault only because they came without data. That covers data
---which is read through `agent:data` or `wait_for`.
---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@param fault lodestate.playtest.Fault
---@return string[]
function data.missed(test, plan, fault)
  local found = data.named(test, plan)
  if found[1] or plan.check then
    return found
  end
  for _, name in ipairs(sorted_keys(markers_for(test, plan))) do
    local again = checks.run(test, plan, fault.key, function(game)
      game.markers = { [name] = {} }
    end)
    local function text(each)
      return ((each.message or ""):match("[^\n]*"):gsub("0x%x+", ""))
    end
    found[#found + 1] = not (again and text(again) == text(fault)) and name or nil
  end
  return found
end

return data
