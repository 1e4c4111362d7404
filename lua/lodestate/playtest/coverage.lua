-- Notes what games reach, and keeps the shortest game that reached each thing. A mark is a string
-- that names such a thing. A goal is a mark that the report lists if no game reaches it.
local Game = require "lodestate.playtest.game"

-- These bound the memory of a search, however long it runs.
local MOST_MARKS, MOST_FIELDS, MOST_TEXTS = 20000, 64, 32

---The beginning of a game, from which later games go on.
---@class lodestate.playtest.Start
---@field plan lodestate.playtest.Plan
---@field cost integer
---@field marks integer for how many things it is the shortest
---@field tries integer

---@class lodestate.playtest.Coverage
---@field test lodestate.playtest.Test
---@field reached table<string, true> the keys of goals
---@field taken table<string, true> the messages that something took
---@field exits table<string, lodestate.playtest.Step[]> input that moved an agent out of each leaf
---@field best table<string, lodestate.playtest.Start> by mark
---@field mark_count integer
---@field texts table<string, table> the strings that each field has held
---@field starts lodestate.playtest.Start[]
---@field goal_count integer how many times a goal was new
local Coverage = {}
Coverage.__index = Coverage

---@param test lodestate.playtest.Test
---@return lodestate.playtest.Coverage
function Coverage.new(test)
  local self = { test = test, reached = {}, taken = {}, exits = {}, best = {}, texts = {} }
  self.starts, self.mark_count, self.goal_count = {}, 0, 0
  return setmetatable(self, Coverage)
end

---Of a few starts, it takes the one that has been tried least.
---@param random lodestate.playtest.Random
---@return lodestate.playtest.Start?
function Coverage:choose(random)
  local starts, chosen = self.starts, nil
  for _ = 1, 12 do
    local index = starts[1] and random:draw(#starts)
    local start = starts[index]
    if start and start.marks == 0 then
      starts[index] = starts[#starts]
      starts[#starts] = nil
    elseif start and (not chosen or start.tries < chosen.tries) then
      chosen = start
    end
  end
  if chosen then
    chosen.tries = chosen.tries + 1
  end
  return chosen
end

---Small whole numbers stay apart, since they often count the progress toward something.
---@param number number
---@return integer
local function bucket(number)
  local size, doublings = math.abs(number), 0
  while size > 16 and doublings < 24 do
    size, doublings = size / 2, doublings + 1
  end
  local rank = doublings > 0 and 16 + doublings or size <= 16 and math.ceil(size) or 0
  return number < 0 and -1 - rank or rank
end

---It stops above MOST_FIELDS. `#` would not do, since Luas disagree about a list with holes.
---@param fields table
---@return integer
local function count_fields(fields)
  local count = 0
  for _ in next, fields do
    count = count + 1
    if count > MOST_FIELDS then
      break
    end
  end
  return count
end

---What coverage knows of the game in play.
---@class lodestate.playtest.Watch
---@field coverage lodestate.playtest.Coverage
---@field game lodestate.playtest.Game
---@field plan lodestate.playtest.Plan
---@field is_live boolean false while the game repeats its start
---@field marks string[] since the last tick
---@field last_moves table<lodestate.Agent, { step: integer, frame: integer }>
local Watch = {}
Watch.__index = Watch

---@param mark string
function Watch:mark(mark)
  self.marks[#self.marks + 1] = mark
end

---@param key string
function Watch:reach(key)
  local coverage = self.coverage
  if not coverage.reached[key] then
    coverage.reached[key], coverage.goal_count = true, coverage.goal_count + 1
  end
  self:mark(key)
end

---@param event lodestate.Event
---@return lodestate.playtest.Survey
function Watch:survey_of(event)
  local handle = event.layer and event.agent:layer(event.layer) or event.agent
  return self.coverage.test:survey(handle:machine())
end

---@param event lodestate.Event
function Watch:entered(event)
  if not event.agent:alive() then
    return
  end
  local survey, steps = self:survey_of(event), self.game.steps
  local to, from = survey.places[event.to], survey.places[event.from]
  local last = self.last_moves[event.agent] or { step = 1 }
  if from ~= to and not (to.is_end and not event.layer) then
    self.last_moves[event.agent] = { step = #steps + 1, frame = self.game.frame }
    if from and not self.coverage.exits[from.key] then
      local exit = {}
      for index = math.max(1, last.step - 2), #steps do
        exit[#exit + 1] = steps[index]
      end
      self.coverage.exits[from.key] = exit
    end
  end
  if not self.is_live then
    return
  elseif event.rule and event.cause == "rule" then
    self:reach((survey.places[event.state] or survey.top).key .. "rule" .. event.rule)
  end
  self:mark(to.key .. (event.from or ""))
  while to.parent do
    self:reach(to.key .. "state")
    to = to.parent
  end
end

---The event does not say which entry took it, so each one counts that the message could get to.
---@param event lodestate.Event
function Watch:delivered(event)
  if not (event.handled and self.is_live) then
    return
  end
  self.coverage.taken[event.name] = true
  for _, handle in ipairs(Game.handles_of(event.agent)) do
    ---@type lodestate.playtest.Place?
    local place = self.coverage.test:place_of(handle)
    while place do
      local entry = place.described.on[event.name]
      if entry then
        self:reach(place.key .. "on" .. event.name)
      end
      place = type(entry) ~= "string" and place.parent or nil
    end
  end
end

---@param name string
---@param value any
---@param leaf string
function Watch:mark_value(name, value, leaf)
  local kind = type(value)
  if kind == "number" or kind == "table" and not getmetatable(value) then
    self:mark(name .. bucket(kind == "table" and count_fields(value) or value))
  elseif kind == "boolean" then
    self:mark(name .. leaf .. (value and "+" or "-"))
  elseif kind == "string" then
    local texts = self.coverage.texts[name] or { 0 }
    self.coverage.texts[name] = texts
    if not texts[value] and texts[1] < MOST_TEXTS then
      texts[value], texts[1] = true, texts[1] + 1
    end
    self:mark(name .. (texts[value] and value or ""))
  end
end

---@param prefix string
---@param fields any
---@param leaf string
function Watch:mark_fields(prefix, fields, leaf)
  local has_room = self.coverage.mark_count < MOST_MARKS
  if has_room and type(fields) == "table" and count_fields(fields) <= MOST_FIELDS then
    for key, value in next, fields do
      if type(key) == "string" then
        self:mark_value(prefix .. key .. "\0", value, leaf)
      end
    end
  end
end

---Marks how things stand: which leaves are active together and for how long, the values in owners
---and parameters, and how near each promise is to its deadline.
function Watch:look()
  local test, game, leaves = self.coverage.test, self.game, {}
  for number, agent in ipairs(game.agents) do
    for index, handle in ipairs(number <= 8 and Game.handles_of(agent) or {}) do
      local leaf = test:place_of(handle).key
      for _, other in ipairs(leaves) do
        self:mark(leaf .. other)
      end
      leaves[#leaves + 1] = leaf
      self:mark(leaf .. "stay" .. math.max(16, bucket(math.floor(handle:time() / game.dt + 0.5))))
      self:mark_fields(leaf .. "memory", handle:memory(), "")
      if index == 1 then
        local survey = test:survey(agent:machine())
        self:mark_fields(survey.top.key .. "owner", agent:owner(), leaf)
        for name in pairs(survey.description.params) do
          self:mark_value(survey.top.key .. "param" .. name .. "\0", agent:get(name), leaf)
        end
      end
    end
  end
  for _, promise in ipairs(game.promises) do
    if promise.since and promise.within > 0 then
      local share = (game.frame - promise.since) * game.dt / promise.within
      self:mark(promise.key .. "\0" .. math.floor(math.min(share, 1) * 16))
    end
  end
end

---Makes the game so far a start, if it is the first or the shortest to reach one of its marks.
---@return boolean is_new
function Watch:keep()
  local coverage, game, marks = self.coverage, self.game, self.marks
  local best, cost = coverage.best, game.frame + 8 * #game.steps
  local has_room, is_new, start = coverage.mark_count < MOST_MARKS, false, nil
  for index = #marks, 1, -1 do
    local mark = marks[index]
    local old = best[mark]
    marks[index] = nil
    if old and cost < old.cost * 0.8 or not old and has_room then
      start = start or { cost = cost, marks = 0, tries = math.huge }
      start.marks, start.tries = start.marks + 1, math.min(start.tries, old and old.tries or 0)
      best[mark], is_new = start, is_new or not old
      coverage.mark_count = coverage.mark_count + (old and 0 or 1)
      if old then
        old.marks = old.marks - 1
      end
    end
  end
  if start then
    start.plan = Game.plan_with(self.plan, game.steps)
    start.plan[#start.plan] = { "wait", start.plan[#start.plan][2] } -- That wait is still growing.
    table.insert(coverage.starts, start)
  end
  return is_new
end

---@param game lodestate.playtest.Game one without agents yet
---@param plan lodestate.playtest.Plan
---@param on_new fun() called when the game has reached something new
---@return lodestate.playtest.Watch
function Coverage:watch(game, plan, on_new)
  local watch = { coverage = self, game = game, plan = plan, marks = {}, last_moves = {} }
  watch.is_live = #plan == 0
  setmetatable(watch, Watch)
  local function entered(event)
    watch:entered(event)
  end
  game.world:observe {
    spawned = entered,
    layer_started = entered,
    moved = entered,
    message = function(event)
      watch:delivered(event)
    end,
    cue = function(event)
      if watch.is_live and event.agent:alive() then
        watch:reach(watch:survey_of(event).places[event.state].key .. "cue" .. event.cue)
      end
    end,
  }
  function game.after_tick(is_edge)
    if watch.is_live and (is_edge or watch.marks[1]) then
      watch:look()
      if watch:keep() then
        on_new()
      end
    end
  end
  return watch
end

return Coverage
