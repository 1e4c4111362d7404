-- Plans a state that has `steps`: it becomes a parent, with a child for each step.
local problems = require "lodestate.definition.problems"
local schema = require "lodestate.definition.schema"

local quote = problems.quote

local steps = {}

local NOT_WITH_STEPS = { "seconds", "run", "loop", "history", "states", "start" }
local WAITS = { "wait", "wait_for", "wait_until" }
-- A request whose route has just entered the state waits for it, and would block a lower rule.
local ABOVE_REQUESTS = 2147483647

---A step with `times`.
---@class (private) lodestate.Repeat
---@field times string the count as an expression
---@field first integer the index of the child that opens it
---@field last integer that of the child that closes it

---@class (private) lodestate.Child
---@field site lodestate.Site
---@field call function?
---@field wait table? the fields of a step that waits
---@field within lodestate.Repeat?
---@field label string? its name after the slash

---@class (private) lodestate.Stepped
---@field name string
---@field children lodestate.Child[]
---@field counter string? the parameter that counts the rounds

-- Reading the list

---@param times number|string
---@return string
local function count_expression(times)
  if type(times) == "string" then
    return times:find("^[%w_]+$") and times or "(" .. times .. (times:find("%-%-") and "\n)" or ")")
  end
  return ("%.0f"):format(math.floor(math.min(times, 2 ^ 53)))
end

---@param reader lodestate.Reader
---@param site lodestate.Site
---@param step table
---@param is_inner boolean whether it lies in a step with `times`
---@return table? fields nil after a mistake
---@return any[] items
local function read_step(reader, site, step, is_inner)
  local mistakes, waits = #reader.mistakes, 0
  local fields, items = reader:fields(site, step, schema.step, true)
  for _, key in ipairs(WAITS) do
    waits = waits + (fields[key] and 1 or 0)
  end
  local fault = is_inner and fields.times and "times cannot nest: write the inner part as a state"
    or items[1] ~= nil and not fields.times and "a list of steps needs times"
    or items[1] ~= nil and (waits > 0 or fields.name) and "put each wait in braces of its own"
    or items[1] == nil and waits ~= 1 and "a step needs one of wait, wait_for and wait_until"
  if fault and #reader.mistakes == mistakes then
    reader:complain(site, "invalid", "steps", fault)
  end
  return #reader.mistakes == mistakes and fields or nil, items
end

local read_list

---@param reader lodestate.Reader
---@param site lodestate.Site
---@param fields table
---@param items any[]
---@param children lodestate.Child[] to add to
local function read_repeat(reader, site, fields, items, children)
  local within = { times = count_expression(fields.times), first = #children + 1 }
  local mistakes, has_wait = #reader.mistakes, false
  children[#children + 1] = { site = site, within = within }
  if items[1] == nil then
    children[#children + 1] = { site = site, wait = fields, within = within }
  end
  read_list(reader, site, items, children, within)
  children[#children + 1] = { site = site, within = within }
  within.last = #children
  for index = within.first, within.last do
    has_wait = has_wait or children[index].wait ~= nil
  end
  if not has_wait and #reader.mistakes == mistakes then
    local text = "a step with times needs a wait (to repeat a function, write a loop in it)"
    reader:complain(site, "invalid", "steps", text)
  end
end

---@param reader lodestate.Reader
---@param list lodestate.Site
---@param items any[]
---@param children lodestate.Child[] to add to
---@param within lodestate.Repeat?
function read_list(reader, list, items, children, within)
  for index, step in ipairs(items) do
    local site = reader:inside(list, index, reader.label_within(list, "step " .. index))
    if type(step) == "function" then
      reader.places:note_function(step)
      children[#children + 1] = { site = site, call = step, within = within }
    elseif type(step) == "table" then
      local fields, inner = read_step(reader, site, step, within ~= nil)
      if fields and fields.times then
        read_repeat(reader, site, fields, inner, children)
      elseif fields then
        children[#children + 1] = { site = site, wait = fields, within = within }
      end
    else
      reader:refuse(site, "a step", "a function or a table such as { wait = 1 }", step)
    end
  end
end

-- Names. Saves hold them, so a wait is called after what it waits for, and not after its place.

---@param wait table
---@return string
local function label_of(wait)
  local message = wait.wait_for
  if message == "begin" or message == "end" then
    message = "wait_for " .. message
  end
  return wait.name or message or wait.wait and "wait" or "wait_until"
end

---@param planner lodestate.Planner
---@param stepped lodestate.Stepped
local function label_children(planner, stepped)
  local totals, seen, last_wait, since = {}, {}, "begin", 0
  for _, child in ipairs(stepped.children) do
    if child.wait then
      totals[label_of(child.wait)] = (totals[label_of(child.wait)] or 0) + 1
    end
  end
  for _, child in ipairs(stepped.children) do
    local label = child.wait and label_of(child.wait)
    if label then
      seen[label] = (seen[label] or 0) + 1
      last_wait = totals[label] == 1 and label
        or ("%s %d of %d"):format(label, seen[label], totals[label])
      child.label, since = last_wait, 0
    elseif not child.label then
      since = since + 1
      child.label = last_wait .. "+" .. since
    end
    if label and seen[label] == 2 then
      local text = "%s: %d waits are called %s, so a patch can mix them up in a save"
        .. " (give each a name)"
      planner:add("mistake", child.site, {
        is_warning = true,
        code = "unnamed-step",
        subject = stepped.name .. "/" .. label,
        message = text:format(child.site.label, totals[label], quote(label)),
      })
    end
  end
end

---Only letters, digits and `_` can stand in an expression.
---@param machine string
---@param state string
---@return string
local function counter_name(machine, state)
  local function escape(character)
    return ("_%02X"):format(character:byte())
  end
  local other = "[^A-Za-z0-9_\128-\255]"
  return ("round_of_%s__%s"):format(machine:gsub(other, escape), (state:gsub(other, escape)))
end

-- The children

---@param _ any
---@param agent lodestate.Agent
local function hold(_, agent)
  agent:busy()
end

---A rule's move has no data of its own, so each child hands on what it came with.
---@param _ any
---@param agent lodestate.Agent
---@return any
local function hand_on(_, agent)
  return agent:data()
end

---@param counter string
---@param goes_on boolean whether the next round begins, and not the first
---@return function
local function counting(counter, goes_on)
  return function(_, agent)
    agent:set(counter, goes_on and agent:get(counter) + 1 or 1)
    return agent:data()
  end
end

---The messages that this child or a later one awaits, each once.
---@param reader lodestate.Reader
---@param children lodestate.Child[]
---@return string[][] by the child's index
local function awaited_messages(reader, children)
  local lists, names, is_listed = {}, {}, {}
  for index = #children, 1, -1 do
    local child = children[index]
    local message = child.wait and child.wait.wait_for
    if message and not is_listed[message] then
      local longer = { message }
      for _, name in ipairs(names) do
        longer[#longer + 1] = reader:count_value(child.site) and name or nil
      end
      names, is_listed[message] = longer, true
    end
    lists[index] = names
  end
  for index, child in ipairs(children) do
    lists[index] = child.within and lists[child.within.first] or lists[index]
  end
  return lists
end

---The rules of a child. Each `to` is an index among the children.
---@param stepped lodestate.Stepped
---@param index integer
---@return table[]
local function rules_of(stepped, index)
  local child, counter = stepped.children[index], stepped.counter
  local wait, within = child.wait, child.within
  local onward = { to = index + 1, action = hand_on }
  if index == 1 then
    onward.priority, onward.action = ABOVE_REQUESTS, counter and counting(counter, false) or hand_on
  elseif wait then
    onward[type(wait.wait_until) == "function" and "when_fn" or "when"] = wait.wait_until
    onward.at = wait.wait and 1
  end
  local rules = { not (wait and wait.wait_for) and onward or nil }
  if not within or not counter then
    return rules
  end
  local out = { to = within.last + 1, action = counting(counter, false) }
  if index == within.last then
    local when = ("%s + 1 <= %s"):format(counter, within.times)
    return { { to = within.first + 1, when = when, action = counting(counter, true) }, out }
  elseif index == within.first or wait and index == within.first + 1 then
    -- The count may fall while the agent waits for a round to begin.
    out.when = ("not (%s <= %s)"):format(counter, within.times)
    table.insert(rules, 1, out)
  end
  return rules
end

---@param call function
---@param counter string?
---@return function
local function cue_of(call, counter)
  return function(owner, agent)
    return call(owner, agent, agent:data(), counter and math.floor(agent:get(counter)))
  end
end

---@param planner lodestate.Planner
---@param stepped lodestate.Stepped
---@param transit string?
local function plan_children(planner, stepped, transit)
  local children, names = stepped.children, {}
  local awaited = awaited_messages(planner.reader, children)
  for index, child in ipairs(children) do
    names[index] = stepped.name .. "/" .. child.label
  end
  for index, child in ipairs(children) do
    local site, name, wait, is_end = child.site, names[index], child.wait, index == #children
    if planner.has_state[name] then
      planner.reader:complain(site, "duplicate", name, "another state is called " .. quote(name))
    end
    planner.has_state[name] = true
    planner:add("state", site, {
      name = name,
      parent = stepped.name,
      step = wait and "wait" or child.call and "call" or "link",
      seconds = wait and wait.wait,
      defer = awaited[index],
      enter = not is_end and hold or nil,
      final = is_end,
      transit = is_end and transit or nil,
    })
    for _, rule in ipairs(is_end and {} or rules_of(stepped, index)) do
      rule.state, rule.to = name, names[rule.to]
      planner:add("rule", site, rule)
    end
    if child.call then
      local handler = cue_of(child.call, child.within and stepped.counter)
      planner:add("cue", site, { state = name, seconds = 0, handler = handler })
    elseif wait and wait.wait_for then
      local to = names[index + 1]
      planner:add("on", site, { state = name, message = wait.wait_for, to = to, is_table = true })
    end
  end
end

---Adds the state and its children to the plan.
---@param planner lodestate.Planner
---@param site lodestate.Site
---@param fields table the state's
function steps.plan(planner, site, fields)
  local reader, transit = planner.reader, fields.transit
  for _, key in ipairs(NOT_WITH_STEPS) do
    if fields[key] then
      local text = "a state with steps cannot have " .. key
      reader:complain(reader:inside(site, key), "invalid", fields.name, text)
    end
    fields[key] = nil
  end
  local list = reader:inside(site, "steps")
  local children = { { site = site, label = "begin" } }
  read_list(
    reader,
    list,
    reader:list(list, fields.steps, "steps", "{ pay, { wait = 1 } }"),
    children
  )
  children[#children + 1] = { site = site, label = "end" }

  local stepped = { name = fields.name, children = children }
  planner.stepped[#planner.stepped + 1] = stepped
  label_children(planner, stepped)
  for _, child in ipairs(children) do
    if child.within and not stepped.counter then
      stepped.counter = counter_name(planner.name, stepped.name)
      planner:add("param", child.site, { name = stepped.counter, value = 1, is_private = true })
    end
  end
  fields.start, fields.transit = fields.name .. "/begin", nil
  planner:add("state", site, fields)
  plan_children(planner, stepped, transit)
end

-- Old names

---@param planner lodestate.Planner
---@param site lodestate.Site
---@param stepped lodestate.Stepped
---@param old string a name that the state has had
---@param renamed table the fields of `renamed`
local function rename_parts(planner, site, stepped, old, renamed)
  local function add(kind, old_name, new_name)
    if old_name ~= new_name and not (renamed[kind] or {})[old_name] then
      planner:add("renamed", site, { kind = kind, old_name = old_name, new_name = new_name })
    end
  end
  for _, child in ipairs(stepped.children) do
    add("states", old .. "/" .. child.label, stepped.name .. "/" .. child.label)
  end
  for index = 0, stepped.counter and #(renamed.machine or {}) or -1 do
    local machine = index == 0 and planner.name or renamed.machine[index]
    add("params", counter_name(machine, old), stepped.counter)
  end
end

---Lets the old names of a state and of the machine cover the children and the counter.
---@param planner lodestate.Planner
---@param site lodestate.Site
---@param renamed table the fields of `renamed`
function steps.rename(planner, site, renamed)
  local by_name = {}
  for _, stepped in ipairs(planner.stepped) do
    by_name[stepped.name] = stepped
    rename_parts(planner, site, stepped, stepped.name, renamed)
  end
  for _, entry in ipairs(planner.plan) do
    local stepped = entry.kind == "states" and by_name[entry.new_name]
    if stepped then
      rename_parts(planner, site, stepped, entry.old_name, renamed)
    end
  end
end

return steps
