-- Holds a game that is played by hand to the `always` promises that its script gives the playtest.
-- An `eventually` is left out, since it may count on a `step` that only the robot calls.
local options = require "lodestate.playtest.options"
local promises = require "lodestate.playtest.promises"

---@param session lodestate.cli.Session
---@return lodestate.playtest.Promise[]
local function promises_of(session)
  local values, list = session.values, {}
  options.check(values.playtest)
  local given = { always = values.playtest.always }
  for _, agent in ipairs(values[1] and values or session.world:agents()) do
    if given.always and agent:machine() == session.opened.machines[1] then
      local own = promises.read(given, agent, {})
      table.move(own, 1, #own, #list + 1, list)
    end
  end
  return list
end

---A broken promise is an observer's error, so it pauses the game and shows among the problems. It
---is told once, and again only after it has held in between.
---@param session lodestate.cli.Session
return function(session)
  local list, is_told = promises_of(session), {}
  local function test()
    for _, promise in ipairs(list) do
      local agent = promise.agent
      local has_run, result = true, true
      if agent:alive() then
        has_run, result = pcall(promise.holds, agent:owner(), agent)
      end
      local was_told = is_told[promise]
      is_told[promise] = not (has_run and result)
      if is_told[promise] and not was_told then
        local cause = has_run and "" or (" (%s)"):format(result)
        error(("%s broke the promise: %s%s"):format(agent, promise.name, cause), 0)
      end
    end
  end
  if list[1] then
    session.world:observe { moved = test, ticked = test }
  end
end
