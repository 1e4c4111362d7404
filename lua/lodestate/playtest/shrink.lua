-- Cuts a failing game down, until no input can be dropped and no wait shortened.
local Game = require "lodestate.playtest.game"
local checks = require "lodestate.playtest.checks"

local MOST_WORK = 10e6 -- frames for one failure

---@param plan lodestate.playtest.Plan
---@return integer inputs, integer frames, integer held
local function measure(plan)
  local inputs, frames, held = 0, 0, 0
  for _, step in ipairs(plan) do
    inputs = inputs + (step[1] == "wait" and 0 or 1)
    frames = frames + (step[1] == "wait" and step[2] or 0)
    held = held + (step.held and 1 or 0)
  end
  return inputs, frames, held
end

---@param plan lodestate.playtest.Plan
---@param than lodestate.playtest.Plan
---@return boolean
local function is_smaller(plan, than)
  local a, b = { measure(plan) }, { measure(than) }
  local index = a[1] ~= b[1] and 1 or a[2] ~= b[2] and 2 or 3
  return a[index] < b[index]
end

---The plan, with each step replaced by what `change` gives for it, and with waits joined.
---@param plan lodestate.playtest.Plan
---@param change fun(index: integer, step: lodestate.playtest.Step): lodestate.playtest.Step|false
---@return lodestate.playtest.Plan
local function edited(plan, change)
  local copy, is_holding = Game.plan_with(plan, {}), false
  for index, old in ipairs(plan) do
    local step, last = change(index, old), copy[#copy]
    local follows_wait = last and last[1] == "wait"
    if step and step[1] ~= "wait" then
      copy[#copy + 1], is_holding = step, step.held or is_holding and not follows_wait
    elseif step and follows_wait and not is_holding then
      copy[#copy] = { "wait", last[2] + step[2] }
    elseif step and step[2] > 0 then
      copy[#copy + 1], is_holding = step, is_holding and not follows_wait
    end
  end
  return copy
end

---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@param fault lodestate.playtest.Fault
---@return lodestate.playtest.Plan, lodestate.playtest.Fault
return function(test, plan, fault)
  local limit, spare = test.work + MOST_WORK, math.min(select(2, measure(plan)), 600)

  local function attempt(change)
    local candidate = edited(plan, change)
    if not plan.check and spare > 0 then -- With less input, the fault may come later.
      candidate[#candidate + 1] = { "wait", spare }
    end
    local again, played
    if test.work < limit then
      again, played = checks.run(test, candidate, fault.key)
    end
    if again and is_smaller(played, plan) then
      fault = again
      plan = edited(played, function(_, step)
        return step
      end)
      return true
    end
    return false
  end

  local function drop(first, count, keeps_waits)
    return attempt(function(index, step)
      return (index < first or index >= first + count or keeps_waits and step[1] == "wait") and step
    end)
  end

  local function replace(at, new)
    return attempt(function(index, step)
      return index == at and new or step
    end)
  end

  local function simplify(index)
    local step = plan[index]
    local cut = step[1] == "wait" and step[2] or 0
    while cut >= 1 do
      if replace(index, { "wait", step[2] - cut }) then
        return true
      end
      cut = cut > 1 and math.ceil(cut / 2) or 0
    end
    return step.held
      and replace(index, { step[1], step[2], step[3], agent = step.agent, pick = step.pick })
  end

  repeat
    local before, count = plan, #plan
    while count >= 1 do
      local first = 1
      while first <= #plan do
        first = first
          + ((drop(first, count) or count > 1 and drop(first, count, true)) and 0 or count)
      end
      count = count > 4 and math.ceil(count / 2) or count - 1
    end
    local index = 1
    while index <= #plan do
      index = index + (simplify(index) and 0 or 1)
    end
  until plan == before
  return plan, fault
end
