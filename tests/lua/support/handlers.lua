-- Small handlers for the machines of specs. See scene.lua for `owner.note`.
local handlers = {}

local unpack = rawget(table, "unpack") or unpack

function handlers.returns(value, data)
  return function()
    return value, data
  end
end

-- Notes a word, then returns the value.
function handlers.notes(word, value)
  return function(owner)
    owner.note(word)
    return value
  end
end

function handlers.notes_argument(owner, _, argument)
  owner.note(argument)
end

-- Calls a method of the agent.
function handlers.does(method, ...)
  local arguments, count = { ... }, select("#", ...)
  return function(_, agent)
    agent[method](agent, unpack(arguments, 1, count))
  end
end

function handlers.fails()
  error("boom")
end

return handlers
