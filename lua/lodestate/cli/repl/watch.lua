-- Prints what happens in a world as it happens: :watch.
local output = require "lodestate.cli.output"
local show = require "lodestate.cli.repl.show"

---@class lodestate.cli.Watch
---@field everyone boolean
---@field agents table<any, boolean>
---@field expressions { text: string, read: function, shown: string }[]
---@field warned table<any, table<string, boolean>>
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

---@type table<string, fun(event: table): string>
local WORDS = {
  spawned = function(event)
    return "spawned in " .. event.to
  end,
  requested = function(event)
    return ("request %s (priority %d)"):format(event.name, event.priority)
  end,
  ended = function(event)
    return ("request %s %s"):format(event.name, event.how)
  end,
  message = function(event)
    return ("message %s%s"):format(
      event.name,
      event.handled and "" or " is not handled in " .. event.agent:state()
    )
  end,
  moved = function(event)
    return ("%s -> %s, %s"):format(event.from, event.to, event.agent:why().last_move.text)
  end,
  removed = function()
    return "removed"
  end,
}

---An oscillation is told without being asked for, once for each pair of a machine's states.
---@param event table
function Watch:warn(event)
  local machine = event.agent:machine()
  local first, second = event.from, event.to
  if second < first then
    first, second = second, first
  end
  local pair = first .. " and " .. second
  self.warned[machine] = self.warned[machine] or {}
  if not self.warned[machine][pair] then
    self.warned[machine][pair] = true
    local message = ("tick %d: %s oscillates between %s"):format(
      event.tick,
      tostring(event.agent),
      pair
    )
    output.diagnose { level = "warning", message = message }
  end
end

---@param world any
function Watch:attach(world)
  local observers = {}
  for kind, words in pairs(WORDS) do
    observers[kind] = function(event)
      if self.everyone or self.agents[event.agent] then
        local who = output.paint(io.stdout, "name", output.visible(tostring(event.agent)))
        say(event.tick, who .. " " .. output.visible(words(event)))
      end
    end
  end
  function observers.oscillated(event)
    self:warn(event)
  end
  function observers.ticked(event)
    for _, expression in ipairs(self.expressions) do
      local shown = sample(expression.read)
      if shown ~= expression.shown then
        expression.shown = shown
        say(event.tick, expression.text .. " = " .. shown)
      end
    end
  end
  local stop = world:observe(observers)
  pcall(self.stop) -- the old world may have been closed
  self.stop = stop
end

return Watch
