-- Cuts a failing case down, and prints it as a test for tests/lua/semantics/model_cases_spec.lua.
local compare = require "model.compare"

local shrink = {}

local NEEDED = { op = 1, name = 1, value = 1, dt = 1, at = 1, method = 1, machine = 1, inputs = 1 }
local FIRST = { op = 1, name = 2, start = 3, machine = 4 }

local function keys_of(node)
  local keys = {}
  for key in pairs(node) do
    keys[#keys + 1] = type(key) == "string" and key or nil
  end
  table.sort(keys, function(a, b)
    if FIRST[a] or FIRST[b] then
      return (FIRST[a] or math.huge) < (FIRST[b] or math.huge)
    end
    return a < b
  end)
  return keys
end

-- Drops each part of `node` that the failure can do without. True if any went.
local function prune(node, still_fails)
  local pruned = false
  for index = #node, 1, -1 do
    local item = table.remove(node, index)
    if still_fails() then
      pruned = true
    else
      table.insert(node, index, item)
      pruned = type(item) == "table" and prune(item, still_fails) or pruned
    end
  end
  for _, key in ipairs(keys_of(node)) do
    local value = node[key]
    if not NEEDED[key] then
      node[key] = nil
    end
    if node[key] == nil and still_fails() then
      pruned = true
    else
      node[key] = value
      pruned = type(value) == "table" and prune(value, still_fails) or pruned
    end
  end
  return pruned
end

-- Drops long stretches of inputs first, since every try plays all that are left.
local function thin_inputs(case, still_fails)
  local length = #case.inputs
  while length > 1 do
    length = math.ceil(length / 2)
    for last = #case.inputs, 1, -length do
      local whole, rest = case.inputs, {}
      for index, input in ipairs(whole) do
        rest[#rest + 1] = (index > last or index <= last - length) and input or nil
      end
      case.inputs = rest
      case.inputs = still_fails() and rest or whole
    end
  end
end

-- What kind of difference it is: "differs", or the words of an error after its file and line.
local function kind_of(difference)
  local cause = difference and difference:match("^input %d+ %(.-%) ([^\n]*)")
  return cause and cause:gsub("^.-:%d+: ", "", 1):match("^[%a :]*")
end

-- Changes the case in place. `check` is like compare.case, which it is by default.
function shrink.case(lode, case, check)
  check = check or compare.case
  local kind = kind_of((check(lode, case)))
  -- A cut that leaves an unknown name behind makes the machine or the model raise.
  local function still_fails()
    local valid, difference, _, model = pcall(check, lode, case)
    return valid and kind_of(difference) == kind and (model.gave_up or not model.surprise)
  end
  repeat
    thin_inputs(case, still_fails)
  until not prune(case, still_fails)
  return case
end

local function source(value, indent)
  if type(value) == "number" then
    return value == 1 / 60 and "1 / 60" or value == math.huge and "math.huge" or tostring(value)
  elseif type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local parts, inner = {}, indent .. "  "
  for _, key in ipairs(keys_of(value)) do
    parts[#parts + 1] = key .. " = " .. source(value[key], inner)
  end
  for _, item in ipairs(value) do
    parts[#parts + 1] = source(item, inner)
  end
  local line = table.concat(parts, ", ")
  if #line + #indent < 84 and not line:find("\n") then
    return #parts == 0 and "{}" or "{ " .. line .. " }"
  end
  return "{\n" .. inner .. table.concat(parts, ",\n" .. inner) .. ",\n" .. indent .. "}"
end

function shrink.report(lode, case, title, check)
  local difference = (check or compare.case)(lode, shrink.case(lode, case, check))
  return ('%s\n\nit("%s", function()\n  agree(%s)\nend)'):format(
    difference,
    title,
    source(case, "  ")
  )
end

return shrink
