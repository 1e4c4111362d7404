-- What an input or a step of a script can do, as functions of (player, agent, action).
-- The agent may be a layer's handle.
local graph = require "model.graph"

local actions = {}

-- Asking. An action may be aimed at a machine that lacks its name, and then does nothing.

function actions.request(player, agent, action)
  if action.name:find(".", 1, true) or player:names(agent).requests[action.name] then
    agent:request(action.name, action.data, action.priority and { priority = action.priority })
  end
end

function actions.cancel(player, agent, action)
  if action.name:find(".", 1, true) or player:names(agent).requests[action.name] then
    agent:cancel(action.name)
  end
end

function actions.change(player, agent, action)
  if player:names(agent).states[action.name] then
    local options = { priority = action.priority, force = action.force }
    options.offset, options.fade = action.offset, action.fade
    agent:change(action.name, action.data, next(options) and options)
  end
end

function actions.set(player, agent, action)
  if player:names(agent).params[action.name] then
    agent:set(action.name, action.value)
  end
end

function actions.set_subset(_, agent, action)
  agent:set_subset(action.name)
end

function actions.busy(_, agent, action)
  agent:busy(action.seconds)
end

function actions.finish(player, agent, action)
  if not action.state or player:names(agent).states[action.state] then
    agent:finish(action.state)
  end
end

-- A game keeps a token until an animation ends, and saves it with the agent.
function actions.token(player, agent)
  player:tokens_of(agent)[player:key_of(agent)] = agent:token()
end

function actions.finish_token(player, agent)
  local token = player:tokens_of(agent)[player:key_of(agent)]
  if token then
    agent:finish(token)
  end
end

function actions.send(_, agent, action)
  local options = action.scoped and { delay = action.seconds, scoped = true }
  agent:send(action.name, action.data, options or action.seconds)
end

function actions.broadcast(player, _, action)
  player.world:broadcast(action.name, action.data, action.seconds)
end

function actions.call(player, agent, action)
  local id = player:id(agent)
  player:note("call gives", id, (agent:call(action.name, action.data)))
end

function actions.fail()
  error("a planned failure", 0)
end

-- Reading

function actions.get(player, agent, action)
  if player:names(agent).params[action.name] then
    player:note("get", player:id(agent), action.name, agent:get(action.name))
  end
end

function actions.test(player, agent, action)
  player:note(
    action.method,
    player:id(agent),
    action.name,
    agent[action.method](agent, action.name)
  )
end

function actions.look(player, agent)
  local tags = agent:tags()
  table.sort(tags)
  player:note("looks", player:id(agent), table.concat(tags, " "), agent:meta())
end

function actions.read_clip(player, agent)
  local id = player:id(agent)
  player:note("plays", id, agent:progress(), agent:left("k"))
  if player.notes_moments then -- It is the one thing that a rewind must not bring back.
    player:note("replays", id, player.world:replaying())
  end
  player:note("fades from", id, agent:fading())
end

function actions.random(player, agent)
  player:note("draws", player:id(agent), agent:random())
end

function actions.remember(player, agent)
  local memory = agent:memory()
  memory.count = (memory.count or 0) + 1
  player:note("remembers", player:id(agent), memory.count)
end

function actions.route(player, agent, action)
  if player:names(agent).requests[action.name] then
    player.fuel = 0 -- A route is defined for `when` functions that only answer.
    local route = agent:route(action.name)
    player:note("route", player:id(agent), route and table.concat(route, " "))
  end
end

-- Only the engine can explain itself, and doing so must change nothing.
function actions.why(_, agent)
  return agent.why and tostring(agent:why())
end

-- In `run`

function actions.wait(player, agent, action)
  agent:wait(action.seconds)
  player:note("wait gives", player:id(agent), agent:time())
end

function actions.wait_until(player, agent, action)
  local function test()
    player:note("wait_until asks", player:id(agent))
    return player:lucky(agent, 4, 0)
  end
  player:note("wait_until gives", player:id(agent), agent:wait_until(test, action.seconds))
end

function actions.wait_for(player, agent, action)
  player:note("wait_for gives", player:id(agent), agent:wait_for(action.name, action.seconds))
end

-- Driving

function actions.pause(player, agent)
  player:outer(agent):pause()
end

function actions.resume(player, agent)
  player:outer(agent):resume()
end

function actions.pause_for(_, agent, action)
  agent:pause_for(action.seconds)
end

function actions.set_speed(player, agent, action)
  player:outer(agent):set_speed(action.value)
end

function actions.remove(player, agent, action)
  player:outer(agent):remove({ exit = not action.quietly })
end

function actions.step(player, agent, action)
  local outer = player:outer(agent)
  if outer:paused() then
    outer:pause() -- It may have been a timed pause.
    player.agent_ticks = player.agent_ticks + 1
    outer:tick(action.dt)
  end
end

function actions.settle(player, agent)
  local outer = player:outer(agent)
  player:note("settles", outer:id(), (pcall(outer.settle, outer)))
end

-- The world

function actions.spawn(player, agent, action)
  local owner = player:new_owner(agent, action)
  if owner then
    local options = { state = action.state, subset = action.subset, data = action.data }
    options.paused, options.saved = action.paused, action.saved
    options.seed = type(owner) == "table" and owner.role or action.seed
    return player.world:spawn(player:machine_for(action), owner, options)
  end
end

function actions.tick(player, _, action)
  for _, agent in ipairs(player.world:agents()) do
    player.agent_ticks = player.agent_ticks + (agent:paused() and 0 or 1)
  end
  player.world:tick(action.dt)
end

-- Lets time pass in frames of the player's own choosing.
function actions.pass_time(player, _, action)
  for _, dt in ipairs(player.frames(action.seconds)) do
    player.world:tick(dt)
  end
end

-- The engine takes shorter ways in a world that nobody observes.
function actions.unobserve(player)
  player.stop_observing()
end

-- Saving

local function copy_tokens(tokens)
  local result = {}
  for id, of_agent in pairs(tokens) do
    result[id] = graph.copy(of_agent)
  end
  return result
end

function actions.save(player, agent)
  player.saved, player.saved_tokens =
    player:outer(agent):save(), graph.copy(player:tokens_of(agent))
  player.saved_other_timing = player:has_other_timing(agent) or nil
end

function actions.restore(player, agent)
  if player.saved and player:has_other_timing(agent) == (player.saved_other_timing or false) then
    player:outer(agent):restore(player.saved)
    player.tokens[player:id(agent)] = graph.copy(player.saved_tokens)
  end
end

function actions.clone(player)
  local spawn = { saved = player.saved, other_timing = player.saved_other_timing }
  local clone = player.saved and actions.spawn(player, nil, spawn)
  if clone then
    player.tokens[clone:id()] = graph.copy(player.saved_tokens)
  end
end

function actions.reload(player)
  local old, old_other = player.machine, player.other_machine
  player.reloads, player.snapshot = player.reloads + 1, nil
  player:make_machine()
  player.world:reload(old, player.machine)
  if old_other then
    player.world:reload(old_other, player:machine_for({ other_timing = true }))
  end
end

function actions.snapshot(player)
  player.snapshot = player.world:snapshot(player.snapshot)
  player.snapshot_tokens = copy_tokens(player.tokens)
end

function actions.rewind(player)
  if player.snapshot then
    player.world:rewind(player.snapshot)
    player.tokens = copy_tokens(player.snapshot_tokens)
  end
end

-- Saves the world, and goes on in a new one.
function actions.reopen(player)
  local saved = player.world:save()
  player.snapshot = nil
  player:open_world()
  player.world:restore(saved, {
    machines = { player.machine, player.other_machine },
    owner = function()
      return "owner"
    end,
  })
end

return actions
