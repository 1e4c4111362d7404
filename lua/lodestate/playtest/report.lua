-- The report of a playtest and its failures: as tables, as text, and as Lua that repeats them.
local checks = require "lodestate.playtest.checks"
local options = require "lodestate.playtest.options"

local report = {}

local HEADINGS =
  { always = "broken", eventually = "broken", frame_rate = "desync", save = "desync" }
local MOST_LISTED = 12

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---Lua for a value. It is the same on every Lua, and stays on one line.
---@param value string|number|boolean
---@return string
local function literal(value)
  if type(value) == "string" then
    local escaped = value:gsub('[\\"]', "\\%0"):gsub("%c", function(control)
      return ("\\%03d"):format(control:byte())
    end)
    return '"' .. escaped .. '"'
  elseif type(value) == "number" then
    local short = ("%.14g"):format(value)
    return tonumber(short) == value and short or ("%.17g"):format(value)
  end
  return tostring(value)
end

---@param name string
---@return string as it is written before `=` in a table
local function key_of(name)
  return name:find("^[%a_][%w_]*$") and name or "[" .. literal(name) .. "]"
end

---@param fields table
---@param keys string[]
---@param items string[]
---@return string
local function with_fields(fields, keys, items)
  for _, key in ipairs(keys) do
    items[#items + 1] = fields[key] and key .. " = " .. literal(fields[key]) or nil
  end
  return table.concat(items, ", ")
end

---@param plan lodestate.playtest.Plan
---@return string
local function plan_as_lua(plan)
  local rate = math.floor(1 / plan.dt + 0.5)
  local dt = rate > 1 and 1 / rate == plan.dt and "1 / " .. rate or literal(plan.dt)
  local lines =
    { with_fields(plan, { "seed", "seeds_lua", "check", "agent", "leaf" }, { "dt = " .. dt }) }
  for _, step in ipairs(plan) do
    local items = {}
    for index, value in ipairs(step) do
      items[index] = literal(value)
    end
    lines[#lines + 1] = "{ " .. with_fields(step, { "agent", "pick", "held" }, items) .. " }"
  end
  return "{\n  " .. table.concat(lines, ",\n  ") .. ",\n}"
end

---@param plan lodestate.playtest.Plan
---@return integer
function report.count_inputs(plan)
  local count = 0
  for _, step in ipairs(plan) do
    count = count + ((step[1] == "wait" or step[1] == "save") and 0 or 1)
  end
  return count
end

---@param test lodestate.playtest.Test
---@param step lodestate.playtest.Step
---@return string
local function step_text(test, step)
  local words = { step[1], step[2] }
  local is_trigger = step[1] == "set" and step[3] == true
  if step.pick then
    local is_list = type(test.options.inputs[step[2]]) == "table"
    words[3] = (is_list and "(value %d)" or "(made from the seed %d)"):format(step.pick)
  elseif step[3] ~= nil and not is_trigger then
    words[3] = literal(step[3])
  end
  local who = test.agent_names[2] and step[2] and test.agent_names[step.agent or 1]
  return (who and who .. ": " or "") .. table.concat(words, " ")
end

---@param failure lodestate.PlaytestFailure
---@return string
local function failure_text(failure)
  local count = 0
  local lines = { ("%s: %s"):format(HEADINGS[failure.kind] or failure.kind, failure.name) }
  for _, input in ipairs(failure.inputs) do
    count = count + (input.action == "save" and 0 or 1)
    lines[#lines + 1] = ("%6.2f s  %s"):format(input.time + 1e-9, input.text)
  end
  if failure.game then
    local cut = ("; cut from %s to %d"):format(counted(failure.cut_from, "input"), count)
    cut = failure.cut_from > count and cut or ""
    lines[1] = ("%s (found in game %d%s)"):format(lines[1], failure.game, cut)
  end
  local ending = failure.message or failure.kind == "always" and "it is false" or "the time is up"
  lines[#lines + 1] = ("%6.2f s  %s"):format(failure.time + 1e-9, ending:match("[^\n]*"))
  local only = failure.kind == "always" and not failure.inputs[2] and failure.inputs[1]
  if only and only.action == "set" and type(only.value) == "number" then
    local advice = "If only the machine may, write inputs = { %s = false }."
    lines[#lines + 1] = ("The robot set %s itself."):format(only.name)
    lines[#lines + 1] = advice:format(key_of(only.name))
  end
  if not failure.repeats then
    lines[#lines + 1] = "The same input did not repeat this. Does something outlive a game, "
      .. "such as a local variable that `setup` does not reset?"
  end
  lines[#lines + 1] = failure.why and tostring(failure.why) or nil
  return table.concat(lines, "\n")
end

---@param test lodestate.playtest.Test
---@param plan lodestate.playtest.Plan
---@param fault lodestate.playtest.Fault
---@return lodestate.PlaytestFailure
function report.failure(test, plan, fault)
  local failure = { kind = fault.kind, name = fault.name, message = fault.message, why = fault.why }
  local frame, methods = 0, {}
  failure.inputs, failure.repeats = {}, true
  for index, step in ipairs(plan) do
    if step[1] == "wait" then
      frame = frame + step[2]
    else
      local input = { time = frame * plan.dt, action = step[1], name = step[2], value = step[3] }
      input.agent, input.text = step.agent or 1, step_text(test, step)
      local wait = index
      while step.held and plan[wait] and plan[wait][1] ~= "wait" do
        wait = wait + 1
      end
      if step.held and plan[wait] then
        input.held = plan[wait][2] * plan.dt
        input.text = ("%s, in each frame for %.2f s"):format(input.text, input.held + 1e-9)
      end
      table.insert(failure.inputs, input)
    end
  end
  failure.time = frame * plan.dt

  function methods.script()
    return table.concat({
      "local machine, options = ... -- what you gave to lode.playtest",
      'local report = require("lodestate").playtest(machine, options, ' .. plan_as_lua(plan) .. ")",
      "assert(report.ok, tostring(report))\n",
    }, "\n")
  end

  function methods.record(_, target)
    function test.recorder(world)
      test.recorder = nil
      world:record(target)
    end
    test:isolate(function()
      checks.run(test, plan, fault.key)
    end, true)
  end

  return setmetatable(failure, { __index = methods, __tostring = failure_text })
end

---@param part lodestate.PlaytestPart
---@return string
local function part_text(part)
  local place = part.state and part.machine .. "." .. part.state or part.machine
  return part.name and ("%s %s of %s"):format(part.kind, part.name, place) or "state " .. place
end

---@param items string[]
---@return string
local function listed(items)
  local more = #items > MOST_LISTED and (" and %d more"):format(#items - MOST_LISTED) or ""
  return table.concat(items, ", ", 1, math.min(#items, MOST_LISTED)) .. more
end

---@param self lodestate.PlaytestReport
---@return string
local function report_text(self)
  local lines, unreached = {}, {}
  for index, failure in ipairs(self.failures) do
    lines[index] = tostring(failure) .. "\n"
  end
  for index, part in ipairs(self.unreached) do
    unreached[index] = part_text(part)
  end
  local failures = self.ok and "no failures" or counted(#self.failures, "failure")
  lines[#lines + 1] = ("%s in %s"):format(failures, counted(self.games, "game"))
  lines[#lines + 1] = self.inputs[1] and "inputs: " .. listed(self.inputs) or nil
  lines[#lines + 1] = unreached[1] and "never reached: " .. listed(unreached) or nil
  for _, note in ipairs(self.notes) do
    lines[#lines + 1] = "note: " .. note
  end
  return table.concat(lines, "\n")
end

---@param test lodestate.playtest.Test
---@param failures lodestate.PlaytestFailure[]
---@return string[]
local function notes_for(test, failures)
  local notes, robot, given = {}, test.robot, test.options.inputs or {}
  local function note(text, ...)
    notes[#notes + 1] = text:format(...)
  end
  for _, name in ipairs(options.sorted_keys(robot.needs_data)) do
    local key = key_of(name)
    local text = "%s takes data, so it was left out. Write inputs = { %s = { VALUE, ... } }, or "
    note(text .. "%s = true if it needs none.", name, key, key)
  end
  for _, name in ipairs(options.sorted_keys(given)) do
    -- The report lists an input with its action, as in "set hp", but `inputs` takes only the name.
    local hint = not (robot.known[name] or test.coverage.taken[name])
      and options.hint(name:match("^%l+ (.+)") or name, robot.known)
    if hint and type(given[name]) ~= "function" and (given[name] or hint ~= "") then
      note('inputs has "%s", which nothing took%s.', name, hint)
    end
  end
  if test.saves.refused > 0 then
    local text = "%d of %d saves were skipped, since a `run` was waiting."
    note(text, test.saves.refused, test.saves.tried)
  end
  if failures[1] and not test.options.setup then
    note("there is no setup, so the owner was an empty table.")
  end
  return notes
end

---@param test lodestate.playtest.Test
---@param games integer 0 for a game that was only repeated, of which there is less to say
---@param failures lodestate.PlaytestFailure[]
---@return lodestate.PlaytestReport
function report.new(test, games, failures)
  local self = { ok = not failures[1], games = math.max(1, games), failures = failures }
  self.inputs, self.unreached, self.notes = {}, {}, games > 0 and notes_for(test, failures) or {}
  local texts = {}
  for _, machine in ipairs(games > 0 and test.robot.machines or {}) do
    for _, input in ipairs(test.robot.inputs[machine]) do
      local text = input.action == input.name and input.name or input.action .. " " .. input.name
      self.inputs[#self.inputs + 1], texts[text] = not texts[text] and text or nil, true
    end
  end
  for _, survey in ipairs(games > 0 and test.surveys or {}) do
    for _, goal in ipairs(survey.goals) do
      self.unreached[#self.unreached + 1] = not test.coverage.reached[goal.key] and goal.part or nil
    end
  end
  return setmetatable(self, { __tostring = report_text })
end

return report
