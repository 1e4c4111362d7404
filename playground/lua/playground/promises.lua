-- Holds a game that is played by hand to the promises that its script gives the playtest.
local options = require "lodestate.playtest.options"
local promises = require "lodestate.playtest.promises"

---A broken promise is an observer's error, so it pauses the game and shows among the problems. It
---is told once, and again only after it has held in between.
---@param session lodestate.cli.Session
return function(session)
  local given, world, list = session.values.playtest or {}, session.world, {}
  options.check(given)
  for _, agent in ipairs(next(given) and world:agents() or {}) do
    local is_tested = agent:machine() == session.opened.machines[1]
    for _, promise in ipairs(is_tested and promises.read(given, agent, {}) or {}) do
      table.insert(list, promise)
    end
  end
  if not list[1] then
    return
  end

  local is_broken = {}
  ---@param is_tick_over boolean
  local function test(is_tick_over)
    ---@type any
    local clock = { frame = world:time(), dt = 1 } -- The ticks here need not be equally long.
    local first
    for _, promise in ipairs(list) do
      if promise.agent:alive() then
        local has_run, is_kept = pcall(promises.is_kept, promise, clock, is_tick_over)
        if not (has_run and is_kept or is_broken[promise]) then
          local cause = has_run and "" or (" (%s)"):format(is_kept)
          first = first or ("%s broke the promise: %s%s"):format(promise.agent, promise.name, cause)
        end
        is_broken[promise] = not (has_run and is_kept)
      end
    end
    return first and error(first, 0)
  end
  world:observe {
    moved = function()
      test(false)
    end,
    ticked = function()
      test(true)
    end,
  }
end
