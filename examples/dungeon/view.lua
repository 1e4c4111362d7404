-- Draws the room, the characters, the bars and the menu. It only reads the game.
local figures = require "figures"
local room = require "room"

local view = {}

local graphics, set_colour = love.graphics, figures.set_colour
local TILE, TOP, WIDTH, HEIGHT = 48, 56, 960, 720
local RED, BLUE, GOLD, PALE, DARK = 0xd8484a, 0x58a8e8, 0xf0cc70, 0xd8d4e0, 0x17131c
local BRICKS = { { 0, 0, 0.5 }, { 0.5, 0, 0.5 }, { 0, 0.25, 0.3 }, { 0.3, 0.25, 0.7 } }

local place = room.find("H")[1]
local HERMIT = { kind = "hermit", x = place.x, y = place.y, dx = 1, dy = 0 }

local small, large

function view.load()
  small, large = graphics.newFont(15), graphics.newFont(24)
  graphics.setBackgroundColor(0.07, 0.06, 0.09)
end

---@param x integer
---@param y integer
local function draw_tile(x, y)
  local grain = (x * 7 + y * 13 + x * y) % 5 / 130
  if not room.is_wall(x, y) then
    set_colour(room.is_wall(x, y - 1) and 0x2a2633 or 0x363140, grain)
    graphics.rectangle("fill", x + 0.02, y + 0.02, 0.96, 0.96, 0.06, 0.06, 3)
    return
  end
  set_colour(0x6a6278, grain)
  graphics.rectangle("fill", x, y, 1, 1)
  if not room.is_wall(x, y + 1) then
    set_colour(DARK)
    graphics.rectangle("fill", x, y + 0.5, 1, 0.5)
    set_colour(0x4c4458, grain)
    for _, brick in ipairs(BRICKS) do
      graphics.rectangle("fill", x + brick[1], y + 0.52 + brick[2], brick[3] - 0.03, 0.22)
    end
  end
end

---@param colour integer
---@param share number
---@param x number
---@param y number
---@param width number
---@param height number
local function draw_bar(colour, share, x, y, width, height)
  set_colour(DARK, 0.1)
  graphics.rectangle("fill", x, y, width, height)
  set_colour(colour)
  graphics.rectangle("fill", x, y, width * math.min(1, share), height)
end

---@param game dungeon.Game
local function draw_room(game)
  for y = 0, #room.PLAN - 1 do
    for x = 0, #room.PLAN[1] - 1 do
      draw_tile(x, y)
    end
  end
  local cast = { { body = HERMIT } }
  for _, agent in ipairs(game.world:agents()) do
    cast[#cast + 1] = agent:owner().kind and { body = agent:owner(), agent = agent } or nil
  end
  table.sort(cast, function(a, b)
    return a.body.y + a.body.x / 1000 < b.body.y + b.body.x / 1000
  end)
  for _, each in ipairs(cast) do
    local body, agent, kind = each.body, each.agent, game.script.kinds[each.body.kind]
    figures.draw(body, agent)
    if kind and not agent:is("dead") then
      local y = body.y + 0.1 - figures.height(body.kind)
      draw_bar(RED, agent:get("hp") / kind.hp, body.x - 0.35, y, 0.7, 0.08)
    end
  end
end

---@param game dungeon.Game
local function draw_status(game)
  local hero, notice = game.hero, game.notice
  draw_bar(RED, hero:get("hp") / game.script.hero_hp, 76, 11, 180, 14)
  draw_bar(BLUE, 1 - hero:left("cooling") / hero:get("dash_rest"), 76, 31, 180, 14)
  graphics.setFont(small)
  set_colour(PALE)
  graphics.print("Health", 16, 9)
  graphics.print("Dash", 16, 29)
  if notice.is_error or notice.age < 6 then
    set_colour(notice.is_error and RED or PALE)
    graphics.printf(notice.text, 16, HEIGHT - 30, WIDTH - 32, "center")
  end
  graphics.setFont(large)
  set_colour(GOLD)
  local text = hero:is("dead") and "You have fallen. Press Escape." or game.quest:owner().text
  graphics.printf(text, 270, 14, WIDTH - 286, "right")
end

---@param menu { items: { text: string }[], cursor: integer }
local function draw_menu(menu)
  graphics.setColor(0, 0, 0, 0.6)
  graphics.rectangle("fill", 0, 0, WIDTH, HEIGHT)
  set_colour(DARK, 0.05)
  graphics.rectangle("fill", WIDTH / 2 - 130, 230, 260, 40 + 44 * #menu.items, 10)
  for index, item in ipairs(menu.items) do
    local is_chosen = index == menu.cursor
    set_colour(is_chosen and GOLD or PALE)
    local text = is_chosen and "> " .. item.text .. " <" or item.text
    graphics.printf(text, 0, 214 + 44 * index, WIDTH, "center")
  end
end

---@param game dungeon.Game
---@param menu table? while the game is paused
function view.draw(game, menu)
  graphics.push()
  graphics.translate(0, TOP)
  graphics.scale(TILE)
  draw_room(game)
  graphics.pop()
  draw_status(game)
  if menu then
    draw_menu(menu)
  end
end

return view
