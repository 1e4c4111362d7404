-- Runs a group of specs with each timing. The group gets a `scene` that has the timing, and whose
-- `moves()` also tells when each move was made: "a>b@0.3".
local scene = require "support.scene"

local timings = {}

local function short(number)
  return (("%.6f"):format(number):gsub("%.?0+$", ""))
end

-- The values as words, with numbers cut to six decimals.
function timings.words(...)
  local words = {}
  for index = 1, select("#", ...) do
    local value = select(index, ...)
    words[index] = type(value) == "number" and short(value) or tostring(value)
  end
  return table.concat(words, " ")
end

-- A handler that notes the word and the moment: "hit@0.3".
function timings.mark(word)
  return function(owner, agent)
    owner.note(word .. "@" .. short(agent:world():moment()))
  end
end

local function timed_scene(timing, definition, options)
  local moves, moved = {}, definition.moved
  definition.timing = timing
  function definition.moved(owner, agent, from, to)
    moves[#moves + 1] = ("%s>%s@%s"):format(from, to, short(agent:world():moment()))
    return moved and moved(owner, agent, from, to)
  end
  local s = scene(definition, options)
  function s.moves()
    local text = table.concat(moves, " ")
    moves = {}
    return text
  end
  -- What handlers have noted, without the exits and enters.
  function s.marks()
    return ((" " .. s.calls()):gsub(" [+-]%S+", ""):gsub("^ ", ""))
  end
  function s.send(...)
    for _, message in ipairs { ... } do
      s.agent:send(message)
    end
    return s.tick()
  end
  return s
end

function timings.each(describe, title, group)
  for _, timing in ipairs { "tick", "exact" } do
    describe(("%s, with %s timing,"):format(title, timing), function()
      group(function(definition, options)
        return timed_scene(timing, definition, options)
      end, timing)
    end)
  end
end

return timings
