-- One agent in a world of its own, with a record of what happens to it. For specs of behaviour.
-- The machine starts in the state `a` unless it says otherwise, and a tick is 0.1 s.
local lode = require "lodestate"

local function recorder()
  local items = {}
  local function add(item)
    items[#items + 1] = tostring(item)
  end
  local function take()
    local text = table.concat(items, " ")
    items = {}
    return text
  end
  return add, take
end

local function after(first, handler)
  return function(...)
    first(...)
    if handler then
      return handler(...)
    end
  end
end

local function note_calls(states, note)
  for key, state in pairs(states or {}) do
    local name = state.name or key
    state.enter = after(function()
      note("+" .. name)
    end, state.enter)
    state.exit = after(function()
      note("-" .. name)
    end, state.exit)
    note_calls(state.states, note)
  end
end

-- Each of these returns what happened since it was last called, as words:
--   calls()    "-a +b" for exits and enters, among whatever handlers gave to `owner.note`
--   moves()    "a>b"
--   endings()  "jump:done"
--   errors()   "a.update" for each handler that failed
-- `tick(count, dt)` and `ask(request, count)`, which calls it before each tick, return the state.
return function(definition, options)
  local scene = {}
  local note, note_move, note_ending, note_error
  note, scene.calls = recorder()
  note_move, scene.moves = recorder()
  note_ending, scene.endings = recorder()
  note_error, scene.errors = recorder()

  note_calls(definition.states, note)
  definition.name, definition.start = definition.name or "scene", definition.start or "a"
  definition.moved = after(function(_, _, from, to)
    note_move(from .. ">" .. to)
  end, definition.moved)
  definition.ended = after(function(_, _, name, how)
    note_ending(name .. ":" .. how)
  end, definition.ended)

  local function on_error(message, _, failure)
    -- Only a failure that the spec planned is kept quiet.
    assert(definition.name == "failing", message)
    note_error((failure.state or "machine") .. "." .. tostring(failure.handler))
    scene.last_error = message
  end
  scene.owner = { note = note }
  scene.machine = lode.machine(definition)
  scene.world = lode.world { on_error = on_error }
  scene.agent = scene.world:spawn(scene.machine, scene.owner, options)
  scene.spawning = scene.calls()

  function scene.tick(count, dt)
    for _ = 1, count or 1 do
      scene.world:tick(dt or 0.1)
    end
    return scene.agent:alive() and scene.agent:state()
  end

  -- Another agent of the same machine and owner. The calls so far are forgotten.
  function scene.spawn(state, paused)
    local agent = scene.world:spawn(scene.machine, scene.owner, { state = state, paused = paused })
    scene.calls()
    return agent
  end

  function scene.count_moves()
    return select(2, scene.moves():gsub(">", ""))
  end

  function scene.ask(request, count)
    for _ = 1, count or 1 do
      scene.agent:request(request)
      scene.tick()
    end
    return scene.agent:state()
  end

  function scene.active()
    local names = {}
    for index, request in ipairs(scene.agent:requests()) do
      names[index] = request.name
    end
    return table.concat(names, " ")
  end

  function scene.route(request)
    local route = scene.agent:route(request)
    return route and table.concat(route, " ")
  end

  return scene
end
