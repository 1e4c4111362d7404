-- Draws the scene. It only reads.
local Body = require "body"
local level = require "level"

local graphics = love.graphics
local view = { TILE = 40 }

local TILE = view.TILE
local WIDTH, PANEL_TOP = level.width * TILE, level.height * TILE

local function rgb(hex)
  return { math.floor(hex / 65536) / 255, math.floor(hex / 256) % 256 / 255, hex % 256 / 255 }
end

local INK, FAINT, NIGHT = rgb(0xe8ecf4), rgb(0x8b95ab), rgb(0x0e1119)
local FLOOR, FLOOR_TOO, WALL, WALL_FACE = rgb(0x1a2030), rgb(0x1d2435), rgb(0x414d6b), rgb(0x2b344b)
local PLAYER, JEWEL, ALARM = rgb(0x6ee7a8), rgb(0x7fe3ff), rgb(0xff5f66)
local STATE_COLOURS = {
  patrol = rgb(0x7fb2ff),
  investigate = rgb(0xffd866),
  search = rgb(0xc9a2ff),
  respond = rgb(0xff9d57),
  startled = rgb(0xff8fc7),
  chase = ALARM,
}

local small, normal, large

function view.load()
  small, normal, large = graphics.newFont(13), graphics.newFont(15), graphics.newFont(34)
  graphics.setBackgroundColor(NIGHT)
end

local function pen(colour, alpha)
  graphics.setColor(colour[1], colour[2], colour[3], alpha or 1)
end

local function colour_of(agent)
  return STATE_COLOURS[agent:state()] or INK
end

local function label(text, x, y, colour)
  local width = small:getWidth(text) + 14
  x, y = math.floor(x - width / 2), math.floor(y)
  pen(NIGHT, 0.85)
  graphics.rectangle("fill", x, y, width, 20, 6)
  pen(colour)
  graphics.print(text, small, x + 7, y + 2)
end

local function each_tile(walls, draw)
  for y = 0, level.height - 1 do
    for x = 0, level.width - 1 do
      if level.is_wall(x, y) == walls then
        draw(x, y)
      end
    end
  end
end

local function draw_floor(x, y)
  pen((x + y) % 2 == 0 and FLOOR or FLOOR_TOO)
  graphics.rectangle("fill", x * TILE, y * TILE, TILE, TILE)
end

local function draw_wall(x, y)
  pen(WALL)
  graphics.rectangle("fill", x * TILE, y * TILE, TILE, TILE)
  if not level.is_wall(x, y + 1) then
    pen(WALL_FACE)
    graphics.rectangle("fill", x * TILE, (y + 0.75) * TILE, TILE, TILE / 4)
  end
end

local function draw_sight(agent)
  local guard, last_x, last_y = agent:owner(), nil, nil
  pen(colour_of(agent), 0.2)
  for ray = -40, 40 do
    local angle = guard.facing + Body.HALF_VIEW * ray / 40
    local reach = level.sight(guard, angle, Body.SIGHT)
    local x, y =
      (guard.x + math.cos(angle) * reach) * TILE, (guard.y + math.sin(angle) * reach) * TILE
    if last_x then
      graphics.polygon("fill", guard.x * TILE, guard.y * TILE, last_x, last_y, x, y)
    end
    last_x, last_y = x, y
  end
end

local function disc(x, y, radius)
  graphics.circle("fill", x, y, radius)
  graphics.circle("line", x, y, radius) -- lines are smoothed, fills are not
end

local function draw_guard(agent, is_selected)
  local guard = agent:owner()
  local x, y = guard.x * TILE, guard.y * TILE
  pen(colour_of(agent))
  disc(x, y, 11)
  pen(NIGHT)
  disc(x + math.cos(guard.facing) * 6, y + math.sin(guard.facing) * 6, 2)
  if is_selected then
    pen(INK)
    graphics.circle("line", x, y, 17)
  end
  label(agent:state(), x, y - 40, colour_of(agent))
end

local function draw_jewel(x, y, size)
  pen(JEWEL, 0.15)
  graphics.circle("fill", x, y, size * 1.6)
  pen(JEWEL)
  graphics.polygon("fill", x, y - size, x + size * 0.75, y, x, y + size, x - size * 0.75, y)
end

local function draw_player_and_prizes(player)
  pen(PLAYER, 0.5)
  graphics.rectangle("line", level.door.x * TILE - 17, level.door.y * TILE - 17, 34, 34, 4)
  label("door", level.door.x * TILE, level.door.y * TILE + 26, PLAYER)
  pen(PLAYER)
  disc(player.x * TILE, player.y * TILE, 9)
  label("you", player.x * TILE, player.y * TILE - 38, PLAYER)
  if player.has_jewel then
    draw_jewel(player.x * TILE + 12, player.y * TILE + 6, 7)
  else
    draw_jewel(level.jewel.x * TILE, level.jewel.y * TILE, 11)
  end
end

local function draw_sound(sound)
  pen(sound.kind == "alarm" and ALARM or INK, 0.7 * (1 - sound.age))
  local radius = sound.range * TILE * (1 - (1 - sound.age) ^ 3)
  graphics.circle("line", sound.x * TILE, sound.y * TILE, radius, 96)
end

local function draw_banner(text, y, font, colour)
  local _, lines = font:getWrap(text, WIDTH - 40)
  pen(NIGHT, 0.9)
  graphics.rectangle("fill", 0, y, WIDTH, #lines * font:getHeight() + 16)
  pen(colour)
  graphics.printf(text, font, 20, y + 8, WIDTH - 40, "center")
end

local function draw_panel(agent)
  if agent then
    local heading, reasons = tostring(agent:why()):match("([^\n]*)\n?(.*)")
    pen(colour_of(agent))
    graphics.print(heading, normal, 20, PANEL_TOP + 14)
    pen(INK)
    graphics.print(reasons, normal, 20, PANEL_TOP + 38)
  else
    pen(INK)
    graphics.print("Click a guard to ask him why.", normal, 20, PANEL_TOP + 14)
  end
  pen(FAINT)
  local keys =
    "Arrows, WASD: sneak   Shift: run   Space: whistle   P: pause   R: restart   F5, F9: save, load"
  graphics.print(keys, small, 20, graphics.getHeight() - 26)
  graphics.printf(
    "Save guard.lua to reload it",
    small,
    0,
    graphics.getHeight() - 26,
    WIDTH - 20,
    "right"
  )
end

function view.draw(scene)
  graphics.setLineWidth(2)
  graphics.setScissor(0, 0, WIDTH, PANEL_TOP)
  each_tile(false, draw_floor)
  for _, agent in ipairs(scene.guards) do
    draw_sight(agent)
  end
  each_tile(true, draw_wall)
  for _, sound in ipairs(scene.sounds) do
    draw_sound(sound)
  end
  draw_player_and_prizes(scene.player)
  for _, agent in ipairs(scene.guards) do
    draw_guard(agent, agent == scene.selected)
  end
  graphics.setScissor()
  draw_panel(scene.selected)
  if scene.notice.is_error or scene.notice.age < 4 then
    draw_banner(scene.notice.text, 0, normal, scene.notice.is_error and ALARM or INK)
  elseif scene.paused then
    draw_banner("Paused", 0, normal, INK)
  end
  if scene.outcome then
    draw_banner(scene.outcome .. "  R plays again.", PANEL_TOP / 2 - 30, large, INK)
  end
end

return view
