-- A guard's legs, eyes and voice: the owner that guard.lua's handlers are given.
local level = require "level"

local Body = { SIGHT = 5, HALF_VIEW = 0.6, VOICE = 12 }
Body.__index = Body

local TURN_RATE = 7

function Body.new(beat)
  local body = { x = beat[1].x, y = beat[1].y, beat = beat, post = 2 }
  body.facing = level.bearing(beat[1], beat[2])
  return setmetatable(body, Body)
end

-- With a speed of 0 he only turns.
function Body:head_for(place, speed)
  self.goal, self.speed = place, speed
end

function Body:halt()
  self.goal = nil
end

function Body:arrived()
  return not self.goal or level.distance(self, self.goal) < 0.05
end

-- The scene gives the class its `make_sound`, since a body is saved and a function cannot be.
function Body:shout(message, data)
  self:make_sound(Body.VOICE, message, data)
end

function Body:angle_to(place)
  return (level.bearing(self, place) - self.facing + math.pi) % (2 * math.pi) - math.pi
end

function Body:sees(place)
  return level.distance(self, place) <= Body.SIGHT
    and math.abs(self:angle_to(place)) <= Body.HALF_VIEW
    and level.in_view(self, place)
end

function Body:move(dt)
  if self:arrived() then
    return
  end
  local step = level.next_step(self, self.goal)
  local turn = self:angle_to(level.in_view(self, self.goal) and self.goal or step)
  self.facing = self.facing + math.max(-TURN_RATE * dt, math.min(TURN_RATE * dt, turn))
  local angle = level.bearing(self, step)
  local stride = math.min(self.speed * dt, level.distance(self, step))
  self.x, self.y = self.x + math.cos(angle) * stride, self.y + math.sin(angle) * stride
end

return Body
