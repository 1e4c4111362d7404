-- The reference model's triggers. `outer.triggers` has an entry for each one that is set.
local amounts = require "model.amounts"
local facts = require "model.facts"

local triggers = {}

function triggers.declare(seconds)
  return { lasts = seconds }
end

function triggers.declare_cooldown(seconds)
  return { lasts = seconds, is_cooldown = true }
end

function triggers.can_be_used(outer, name)
  return outer.triggers[name] and not outer.graph.params[name].is_cooldown
end

function triggers.set(outer, name, value)
  local default, source = outer.graph.params[name], outer.home.source
  if type(default) == "table" then
    local in_update = source.hook == "update" and source.agent.outer == outer
    local lasts = default.lasts == math.huge and math.huge or amounts.time(outer, default.lasts)
    local trigger = { expires = outer.clock + lasts }
    trigger.set_in_exact_update = in_update and facts.is_exact(outer)
    outer.triggers[name] = value and trigger or nil
  end
end

local function clear(outer, name)
  outer.triggers[name], outer.params[name] = nil, false
end

-- Clears those of the names that are set, and offers them to the agent's other machines.
function triggers.use(agent, names)
  for name in pairs(names or {}) do
    if triggers.can_be_used(agent.outer, name) then
      clear(agent.outer, name)
      for _, other in ipairs(facts.with_layers(agent.outer)) do
        other.offered[name] = other ~= agent or nil
      end
    end
  end
end

-- The agent has come to rest. That counts only if it was free to move.
function triggers.note_rest(outer, was_free)
  for _, trigger in pairs(outer.triggers) do
    trigger.has_had_rest = trigger.has_had_rest or was_free
  end
end

-- A tick has ended, or the triggers need not last until then.
function triggers.note_frame(outer)
  for _, trigger in pairs(outer.triggers) do
    trigger.has_had_frame = true
  end
end

function triggers.has_had_its_chance(trigger)
  return trigger.has_had_rest and trigger.has_had_frame
end

function triggers.expire(outer)
  for name, trigger in pairs(outer.triggers) do
    if outer.clock >= trigger.expires and triggers.has_had_its_chance(trigger) then
      clear(outer, name)
    end
  end
end

return triggers
