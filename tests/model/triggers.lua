-- The reference model's triggers. `outer.triggers` has an entry for each one that is set.
local graph = require "model.graph"

local triggers = {}

function triggers.declare(seconds)
  return { lasts = seconds == math.huge and seconds or graph.flicks(seconds) }
end

function triggers.set(outer, name, value)
  local default = outer.graph.params[name]
  if type(default) == "table" then
    local source = outer.home.source
    local in_update = source.hook == "update" and source.agent.outer == outer
    outer.triggers[name] = value
        and { expires = outer.clock + default.lasts, in_update = in_update }
      or nil
  end
end

function triggers.clear(outer, names)
  for name in pairs(names or {}) do
    if outer.triggers[name] then
      outer.triggers[name], outer.params[name] = nil, false
    end
  end
end

-- The agent has made a decision, or come to rest, with those that are set now.
function triggers.mark_seen(outer)
  for _, trigger in pairs(outer.triggers) do
    trigger.seen = true
  end
end

function triggers.expire(outer)
  for name, trigger in pairs(outer.triggers) do
    if trigger.seen and outer.clock >= trigger.expires then
      triggers.clear(outer, { [name] = true })
    end
  end
end

return triggers
