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

-- For `update`.
function handlers.notes_dt(owner, _, dt)
  owner.note(("%g"):format(dt))
end

-- Notes "word@time", with the world's present moment.
function handlers.notes_moment(word, value)
  return function(owner, agent)
    owner.note(("%s@%g"):format(word, agent:world():moment()))
    return value
  end
end

-- Runs each handler in turn, and returns what the last one returns.
function handlers.all(first, second, ...)
  local rest = second and handlers.all(second, ...)
  return not rest and first or function(...)
    first(...)
    return rest(...)
  end
end

-- Calls a method of the agent that has that id.
function handlers.does_to(id, method, ...)
  local deed = handlers.does(method, ...)
  return function(owner, agent)
    for _, other in ipairs(agent:world():agents()) do
      if other:id() == id then
        deed(owner, other)
      end
    end
  end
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
