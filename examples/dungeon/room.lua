-- The floor plan, and how bodies move in it. Places are in tiles, from the top left corner.
local room = {}

room.PLAN = {
  "####################",
  "#.....#......#.....#",
  "#.H...#...s..#..o..#",
  "#.....#......#.....#",
  "#..................#",
  "#..@......r........#",
  "#..................#",
  "#.....#......#.....#",
  "###.###..##..###.###",
  "#..................#",
  "#.......r.......s..#",
  "#..................#",
  "####################",
}

local GIRTH = 0.3

---@class dungeon.Place
---@field x number
---@field y number

---@param x number
---@param y number
---@return boolean
function room.is_wall(x, y)
  local row, column = room.PLAN[math.floor(y) + 1], math.floor(x) + 1
  return not row or row:sub(column, column) == "#"
end

---@param letter string
---@return dungeon.Place[] places the middle of each tile that has the letter
function room.find(letter)
  local places = {}
  for y, row in ipairs(room.PLAN) do
    for x in row:gmatch("()" .. letter) do
      table.insert(places, { x = x - 0.5, y = y - 0.5 })
    end
  end
  return places
end

---@param a dungeon.Place
---@param b dungeon.Place
---@return number
function room.distance(a, b)
  return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2)
end

---@param x number
---@param y number
---@return boolean
local function is_free(x, y)
  local left, right, top, bottom = x - GIRTH, x + GIRTH, y - GIRTH, y + GIRTH
  local is_wall = room.is_wall
  return not (
    is_wall(left, top)
    or is_wall(right, top)
    or is_wall(left, bottom)
    or is_wall(right, bottom)
  )
end

---Moves a body in the direction that it faces, and slides it along walls.
---@param body dungeon.Body
---@param distance number less than a tile; below 0, it goes backwards
function room.walk(body, distance)
  local x, y = body.x + body.dx * distance, body.y + body.dy * distance
  body.x = is_free(x, body.y) and x or body.x
  body.y = is_free(body.x, y) and y or body.y
end

---@param body dungeon.Body
---@param dx number
---@param dy number
function room.face(body, dx, dy)
  local length = math.sqrt(dx ^ 2 + dy ^ 2)
  if length > 0 then
    body.dx, body.dy = dx / length, dy / length
  end
end

return room
