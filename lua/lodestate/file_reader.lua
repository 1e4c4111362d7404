-- lode.reader: a Lua function in place of the system's files.
local core = require "lodestate.core"

local file_reader = {}

---@type lodestate.Finding?
local failure

---@param answer any
---@return string? cause why a reader may not give this answer
local function fault_of(answer)
  if type(answer) == "table" then
    for _, name in ipairs(answer) do
      if type(name) ~= "string" then
        return ("it listed a %s, not a name"):format(type(name))
      end
    end
  elseif answer and type(answer) ~= "string" then
    return ("it returned a %s, not a text, a list of names, nil or false"):format(type(answer))
  end
  return nil
end

---The engine learns only that a file cannot be read, so the cause is kept here.
---@param read lodestate.FileReader
---@return lodestate.FileReader
local function noting_failure(read)
  return function(path)
    local ok, answer = pcall(read, path)
    local cause = not ok and tostring(answer) or fault_of(answer)
    if not cause then
      return answer
    end
    local message = "the function given to lode.reader failed: " .. cause
    failure = failure
      or { level = "error", code = "file", subject = "", file = path, message = message }
    return false
  end
end

---@param read lodestate.FileReader|false
function file_reader.set(read)
  if read ~= false and type(read) ~= "function" then
    error("lode.reader takes a function or false, not " .. type(read), 2)
  end
  local refusal = core.set_reader(read and noting_failure(read))
  if refusal then
    error("lode.reader: " .. refusal, 2)
  end
end

---The first failure of the user's function since the last call.
---@return lodestate.Finding?
function file_reader.take_failure()
  local taken = failure
  failure = nil
  return taken
end

return file_reader
