-- The reference model's `steps`: the plain states that they stand for. Each wait must have a name.
local steps = {}

local ABOVE_REQUESTS = 2147483647

local function hold(_, agent)
  agent:busy()
end

-- The steps in a row. A repeat is opened and closed by an entry of its own.
local function flatten(list, row, around)
  for _, step in ipairs(list) do
    if type(step) == "function" then
      row[#row + 1] = { call = step, around = around }
    elseif step.times then
      local times = { count = "(" .. step.times .. ")", first = #row + 1 }
      row[#row + 1] = { around = times }
      flatten(step[1] and step or {}, row, times)
      row[#row + 1] = not step[1] and { wait = step, around = times } or nil
      row[#row + 1] = { around = times }
      times.last = #row
    else
      row[#row + 1] = { wait = step, around = around }
    end
  end
  return row
end

local function name_all(row, parent)
  local last_wait, since = "begin", -1
  for _, entry in ipairs(row) do
    last_wait, since = entry.wait and entry.wait.name or last_wait, entry.wait and 0 or since + 1
    entry.name = parent .. "/" .. last_wait .. (since > 0 and "+" .. since or "")
  end
  row[#row + 1] = { name = parent .. "/end" }
end

local function still_awaited(row, index)
  local names = {}
  for later = row[index].around and row[index].around.first or index, #row do
    names[#names + 1] = row[later].wait and row[later].wait.wait_for
  end
  return names
end

local function rules_of(row, index, counter)
  local entry, wait, around = row[index], row[index].wait, row[index].around
  -- Every move hands the data on, and some set the round.
  local function rule(to, when, round)
    local function action(_, agent)
      if round then
        agent:set(counter, round == "next" and agent:get(counter) + 1 or 1)
      end
      return agent:data()
    end
    return { to = row[to].name, when = when, action = action }
  end
  local onward = rule(index + 1, wait and wait.wait_until, index == 1 and counter and "first")
  onward.at, onward.priority = wait and wait.wait and 1, index == 1 and ABOVE_REQUESTS or nil
  local rules = { not (wait and wait.wait_for) and onward or nil }
  if around and index == around.last then
    local has_more = ("%s + 1 <= %s"):format(counter, around.count)
    return { rule(around.first + 1, has_more, "next"), rule(index + 1, nil, "first") }
  elseif around and index <= around.first + (entry.wait and 1 or 0) then
    local is_over = ("not (%s <= %s)"):format(counter, around.count)
    table.insert(rules, 1, rule(around.last + 1, is_over, "first"))
  end
  return rules
end

local function child_of(row, index, counter)
  local entry, wait = row[index], row[index].wait or {}
  local child = { name = entry.name, is_step = true, enter = hold, seconds = wait.wait }
  child.rules, child.defer = rules_of(row, index, counter), still_awaited(row, index)
  child.on = wait.wait_for and { [wait.wait_for] = { to = row[index + 1].name } }
  local function cue(owner, agent)
    return entry.call(owner, agent, agent:data(), entry.around and agent:get(counter))
  end
  child.timeline = entry.call and { { 0, cue } }
  return child
end

-- The definition of the parent that a state with steps becomes. It adds any counter to `params`.
function steps.expand(def, name, params)
  local parent, row, counter = {}, flatten(def.steps, { {} }), nil
  for key, value in pairs(def) do
    parent[key] = value
  end
  for _, entry in ipairs(row) do
    counter = counter or entry.around and "round_of_" .. name
  end
  if counter then
    params[counter] = 1
  end
  name_all(row, name)
  parent.start, parent.transit, parent.states = row[1].name, nil, {}
  for index = 1, #row - 1 do
    parent.states[index] = child_of(row, index, counter)
  end
  parent.states[#row] =
    { name = row[#row].name, is_step = true, final = true, transit = def.transit }
  return parent
end

return steps
