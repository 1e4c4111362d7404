-- What editors, linters and the command need of the module: findings and suggestions as data.
local core = require "lodestate.core"

local tools = {}

local IS_EVENT = { built = true, refused = true, world = true }

---The list is replaced at each change, so an observer may be stopped during a call.
---@type lodestate.DefinitionObservers[]
local observers = {}

---@param name string
---@param names string[]
---@return string?
function tools.suggest(name, names)
  if type(name) ~= "string" or type(names) ~= "table" then
    error("lode.suggest takes a name and a list of names", 2)
  end
  for index, known in ipairs(names) do
    if type(known) ~= "string" then
      error(("lode.suggest: item %d of the list is a %s, not a name"):format(index, type(known)), 2)
    end
  end
  return core.nearest(name, names)
end

---@param without lodestate.DefinitionObservers?
---@return lodestate.DefinitionObservers[]
local function copy_observers(without)
  local copy = {}
  for _, each in ipairs(observers) do
    copy[#copy + 1] = each ~= without and each or nil
  end
  return copy
end

---@param given lodestate.DefinitionObservers
---@return fun() stop
function tools.observe(given)
  if type(given) ~= "table" then
    error("lode.observe takes a table of functions, not " .. type(given), 2)
  end
  for event, observer in pairs(given) do
    if not IS_EVENT[event] then
      local text = "lode.observe: unknown event %q (the events are built, refused and world)"
      error(text:format(tostring(event)), 2)
    elseif type(observer) ~= "function" then
      error(("lode.observe: %s must be a function, not %s"):format(event, type(observer)), 2)
    end
  end
  local added = { built = given.built, refused = given.refused, world = given.world }
  observers = copy_observers()
  observers[#observers + 1] = added
  return function()
    observers = copy_observers(added)
  end
end

---@param event "built"|"refused"|"world"
---@param ... any
function tools.emit(event, ...)
  for _, each in ipairs(observers) do
    if each[event] then
      each[event](...)
    end
  end
end

return tools
