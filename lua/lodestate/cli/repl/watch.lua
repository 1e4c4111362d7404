-- Prints what happens in a world as it happens: :watch.
local layers = require "lodestate.cli.layers"
local output = require "lodestate.cli.output"
local show = require "lodestate.cli.repl.show"

---@class lodestate.cli.Watch
---@field everyone boolean
---@field agents table<any, boolean>
---@field expressions { text: string, read: function, shown: string }[]
---@field warned table<any, table<string, boolean>>
---@field refusals table<any, string> the last that was printed for each agent or layer
---@field stop fun()?
local Watch = {}
Watch.__index = Watch

---@return lodestate.cli.Watch
function Watch.new()
  local self = setmetatable({}, Watch)
  self:clear()
  return self
end

function Watch:clear()
  self.everyone, self.agents, self.expressions, self.warned = false, {}, {}, {}
  self.refusals = setmetatable({}, { __mode = "k" })
end

---@param read function
---@return string
local function sample(read)
  local ok, value = pcall(read)
  return ok and show(value) or "error: " .. tostring(value)
end

---@param text string
---@param read function
function Watch:add_expression(text, read)
  table.insert(self.expressions, { text = text, read = read, shown = sample(read) })
end

---@param tick integer
---@param text string
local function say(tick, text)
  print(output.paint(io.stdout, "faint", ("tick %d:"):format(tick)) .. " " .. text)
end

---@param event table
---@param cause "request"|"message"
---@return table? reason why the event's request expired, or its message was dropped
local function loss_of(event, cause)
  local last
  for _, loss in ipairs(event.agent:alive() and layers.handle_of(event):why().lost or {}) do
    if loss.cause == cause and loss.name == event.name and loss.tick == event.tick then
      last = loss
    end
  end
  return last
end

---@param event table
---@return string
local function message_words(event)
  if event.handled or not event.agent:alive() then
    return "message " .. event.name
  end
  local why, loss = event.agent:why(), loss_of(event, "message")
  local awaited = why.awaits and "; " .. why.waiting or ""
  return ("message %s was dropped, %s%s"):format(
    event.name,
    loss and loss.text or "unhandled",
    awaited
  )
end

---What a decision throws away: changes that lose, and the rest of an unfinished state.
---@param event table
---@return string?
local function decision_words(event)
  local why, words = layers.handle_of(event):why(), {}
  for _, reason in ipairs(why.candidates) do
    local is_change = reason.cause == "change" or reason.cause == "message"
    if is_change and reason.verdict ~= "moves" and reason.verdict ~= "protected" then
      words[#words + 1] = ("change to %s was dropped, %s"):format(reason.to, reason.text)
    end
  end
  if event.to and why.waiting then
    words[#words + 1] = ("cuts %s short after %.2f s (%s)"):format(why.state, why.time, why.waiting)
  end
  return words[1] and table.concat(words, "; ")
end

---Other parameters change in every tick, and `:watch EXPR` is there for those.
---@param event table
---@return string?
local function trigger_words(event)
  local description = event.agent:alive() and layers.describe(event.agent:machine()) or {}
  if (description.cooldowns or {})[event.name] then
    return ("cooldown %s %s"):format(event.name, event.value and "begins" or "ends")
  end
  return (description.triggers or {})[event.name]
    and ("trigger %s is %s"):format(event.name, event.value and "set" or "cleared")
end

---@param event table
---@return string
local function clock_words(event)
  local left = event.paused and event.agent:alive() and event.agent:why().pause_left
  return left and ("pauses for %.2f s"):format(left)
    or event.paused and "pauses"
    or ("runs at speed %g"):format(event.speed)
end

---@param event table
---@return string the agent, and its layer if the event happened in one
local function subject_of(event)
  return tostring(event.agent) .. (event.layer and ", layer " .. event.layer .. "," or "")
end

---@type table<string, fun(event: table): string?>
local WORDS = {
  spawned = function(event)
    return "spawned in " .. event.to
  end,
  requested = function(event)
    return ("request %s (priority %d)"):format(event.name, event.priority)
  end,
  ended = function(event)
    local loss = event.how == "expired" and loss_of(event, "request")
    return ("request %s %s%s"):format(event.name, event.how, loss and ", " .. loss.text or "")
  end,
  message = message_words,
  decided = decision_words,
  moved = function(event)
    return ("%s -> %s, %s"):format(
      event.from,
      event.to,
      layers.handle_of(event):why().last_move.text
    )
  end,
  cue = function(event)
    return ("cue at %g s of %s"):format(event.seconds, event.state)
  end,
  layer_started = function(event)
    return "starts in " .. event.to
  end,
  layer_stopped = function(event)
    return "stops in " .. event.from
  end,
  dropped = function(event)
    return ("message %s was dropped, because its sender has moved"):format(event.name)
  end,
  param = trigger_words,
  clock_changed = clock_words,
  removed = function()
    return "removed"
  end,
}

---@param event table
---@param subject string
---@return boolean whether the agent's machine has not met this subject before
function Watch:is_news(event, subject)
  local machine = event.agent:alive() and layers.handle_of(event):machine()
  local known = self.warned[machine] or {}
  local is_new = machine and not known[subject]
  self.warned[machine], known[subject] = known, true
  return is_new
end

---@param event table
---@param text string
local function warn(event, text)
  local message = ("tick %d: %s %s"):format(event.tick, subject_of(event), text)
  output.diagnose { level = "warning", message = message }
end

---@param event table
---@param text string
local function tell(event, text)
  local who = output.paint(io.stdout, "name", output.visible(subject_of(event)))
  say(event.tick, who .. " " .. output.visible(text))
end

---A change that a state's priority refuses is dropped at once, with no event, so only `why` has it.
---@param agent any
---@param why table the agent's, or a layer's
---@param since integer an older refusal is not told
function Watch:tell_refusals(agent, why, since)
  local handle = why.layer and agent:layer(why.layer) or agent
  for _, loss in ipairs(why.lost) do
    local is_watched = loss.verdict == "protected" and loss.to and loss.tick >= since
    if is_watched and self.refusals[handle] ~= loss.tick .. loss.to then
      self.refusals[handle] = loss.tick .. loss.to
      local text = ("change to %s was dropped, %s"):format(loss.to, loss.text)
      tell({ tick = loss.tick, agent = agent, layer = why.layer }, text)
    end
  end
end

---@param world any
function Watch:look_for_refusals(world)
  for _, agent in ipairs(world:agents()) do
    if (self.everyone or self.agents[agent]) and agent:alive() then
      local why = agent:why()
      self:tell_refusals(agent, why, world:ticks() - 1)
      for _, inner in ipairs(why.layers or {}) do
        self:tell_refusals(agent, inner, world:ticks() - 1)
      end
    end
  end
end

---Two faults are told without being asked for: an oscillation, and a message that looks misspelt.
---@return table<string, fun(event: table)>
function Watch:standing_observers()
  return {
    oscillated = function(event)
      local pair = { event.from, event.to }
      table.sort(pair)
      local text = "oscillates between " .. table.concat(pair, " and ")
      if self:is_news(event, text) then
        warn(event, text)
      end
    end,
    message = function(event)
      if not event.handled and self:is_news(event, "message " .. event.name) then
        if (loss_of(event, "message") or {}).suggestion then
          warn(event, message_words(event))
        end
      end
    end,
    ticked = function(event)
      for _, expression in ipairs(self.expressions) do
        local shown = sample(expression.read)
        if shown ~= expression.shown then
          expression.shown = shown
          say(event.tick, expression.text .. " = " .. shown)
        end
      end
    end,
  }
end

---Observes this world, and no other. Until an agent is watched, its moves cost nothing here.
---@param world any
function Watch:attach(world)
  local observers = self:standing_observers()
  for kind, words in pairs((self.everyone or next(self.agents)) and WORDS or {}) do
    local standing = observers[kind]
    observers[kind] = function(event)
      local text = (self.everyone or self.agents[event.agent]) and words(event)
      if text then
        tell(event, text)
      elseif standing then
        standing(event)
      end
    end
  end
  if self.everyone or next(self.agents) then
    local standing = observers.ticked
    function observers.ticked(event)
      self:look_for_refusals(world)
      standing(event)
    end
  end
  local stop = world:observe(observers)
  pcall(self.stop) -- the old world may have been closed
  self.stop = stop
end

return Watch
