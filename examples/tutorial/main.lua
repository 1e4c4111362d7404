local Guard = require "guard"
local lode = require "lodestate"

local mouse = { x = 0, y = 0 }
local body = { x = 250, y = 300, speed = 0, goal = mouse, enemy = mouse }

local world = lode.world()
local agent = world:spawn(Guard, body)

local function distance_to(place)
  return math.sqrt((place.x - body.x) ^ 2 + (place.y - body.y) ^ 2)
end

function love.update(dt)
  mouse.x, mouse.y = love.mouse.getPosition()
  agent:set("distance", distance_to(mouse)) -- sense
  world:tick(dt) -- decide
  local share = math.min(1, body.speed * dt / math.max(1, distance_to(body.goal))) -- act
  body.x = body.x + (body.goal.x - body.x) * share
  body.y = body.y + (body.goal.y - body.y) * share
end

function love.keypressed()
  agent:send("hit")
end

function love.draw()
  love.graphics.circle("fill", body.x, body.y, 12)
  love.graphics.circle("line", body.x, body.y, 120)
  love.graphics.print(tostring(agent:why()), 10, 10)
end
