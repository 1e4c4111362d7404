-- Helpers for the specs of definitions.
local lode = require "lodestate"

local definitions = {}

-- The lines of the error that a call raises.
function definitions.failure(fn, ...)
  local ok, failure = pcall(fn, ...)
  assert(not ok, "no error was raised")
  local lines = {}
  for line in failure:gmatch("[^\n]+") do
    lines[#lines + 1] = line
  end
  return lines
end

-- The same for a definition, or the additions to a Gem text, with the places left out.
function definitions.mistakes(...)
  local lines = definitions.failure(type(...) == "string" and lode.parse or lode.machine, ...)
  for index, line in ipairs(lines) do
    lines[index] = line:gsub("^[^ ]-:%d+: ", "")
  end
  return lines
end

-- A machine of one state, `a`, with these fields.
function definitions.with_state(state)
  return { start = "a", states = { a = state } }
end

-- A definition with the plain states `a` and `b`, and these fields.
function definitions.with(fields)
  fields.start, fields.states = "a", { a = {}, b = { tags = { "t" } } }
  return fields
end

-- The names of a machine's states, in its order.
function definitions.order(machine)
  local names = {}
  for name, state in pairs(machine:describe().states) do
    names[state.index] = name
  end
  return names
end

-- Saves the text for the length of a call of `use(path)`.
function definitions.with_file(text, use)
  local path = os.tmpname():gsub("\\", "/")
  local file = assert(io.open(path, "wb"))
  file:write(text)
  file:close()
  local ok, result = pcall(use, path)
  os.remove(path)
  return ok and result or assert(ok, result)
end

return definitions
