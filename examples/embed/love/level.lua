-- The floor plan, with sight lines and paths. A place is { x, y }, in tiles from the top left.
local level = {}

local PLAN = {
  "#########################",
  "#.......#.......#.......#",
  "#.......#.......#.......#",
  "#..##.......#.......#...#",
  "#..##.......#.......#...#",
  "#.......#.......#.......#",
  "#.......###..####.......#",
  "###..####.......####..###",
  "#.......#.......#.......#",
  "#.......#..###..#.......#",
  "#...#...............##..#",
  "#...#...............##..#",
  "#.......#.......#.......#",
  "#########################",
}

local function centre(column, row)
  return { x = column + 0.5, y = row + 0.5 }
end

level.width, level.height = #PLAN[1], #PLAN
level.door, level.jewel = centre(1, 12), centre(23, 1)
level.beats = {
  { centre(10, 11), centre(14, 11), centre(14, 8), centre(10, 8) },
  { centre(6, 1), centre(1, 1), centre(1, 5), centre(6, 5) },
  { centre(22, 2), centre(22, 5), centre(18, 5), centre(18, 2) },
  { centre(18, 9), centre(23, 9), centre(23, 12), centre(18, 12) },
}

function level.is_wall(x, y)
  local row, column = PLAN[math.floor(y) + 1], math.floor(x) + 1
  return not row or row:sub(column, column) ~= "."
end

function level.distance(a, b)
  return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2)
end

function level.bearing(from, to)
  return math.atan2(to.y - from.y, to.x - from.x)
end

-- How far one can see from a place in a direction, up to `range`.
function level.sight(from, angle, range)
  local dx, dy = math.cos(angle), math.sin(angle)
  for reach = 0, range, 0.04 do
    if level.is_wall(from.x + dx * reach, from.y + dy * reach) then
      return reach
    end
  end
  return range
end

function level.in_view(from, to)
  local distance = level.distance(from, to)
  return level.sight(from, level.bearing(from, to), distance) == distance
end

local function tile(x, y)
  return math.floor(y) * level.width + math.floor(x)
end

local STEPS =
  { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 }, { 1, 1 }, { 1, -1 }, { -1, 1 }, { -1, -1 } }

local function can_step(x, y, to_x, to_y)
  return not (level.is_wall(to_x, to_y) or level.is_wall(to_x, y) or level.is_wall(x, to_y))
end

-- The next place on a shortest path, found by flooding outwards from the goal.
function level.next_step(from, goal)
  local here = tile(from.x, from.y)
  if here == tile(goal.x, goal.y) then
    return goal
  end
  local queue, seen = { centre(math.floor(goal.x), math.floor(goal.y)) }, {}
  for _, place in ipairs(queue) do
    for _, step in ipairs(STEPS) do
      local x, y = place.x + step[1], place.y + step[2]
      if not seen[tile(x, y)] and can_step(place.x, place.y, x, y) then
        if tile(x, y) == here then
          return place
        end
        seen[tile(x, y)], queue[#queue + 1] = true, { x = x, y = y }
      end
    end
  end
  return from
end

return level
