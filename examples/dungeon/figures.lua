-- The characters, drawn from shapes. The name of a state is the name of a clip, and the state's
-- progress is the place in that clip. So nothing here keeps time, and a loaded game looks the same.
local figures = {}

local graphics = love.graphics
local TURN = 2 * math.pi
local PARTS = { "stride", "bob", "lean", "arm", "fall", "flash" }
local STILL = { stride = 0, bob = 0, lean = 0, arm = -0.3, fall = 0, flash = 0 }

---Angles are radians, and lengths are tiles.
---@alias dungeon.Pose table<string, number>

---@type table<string, fun(progress: number): dungeon.Pose>
local CLIPS = {
  idle = function(progress)
    return { bob = 0.025 * math.sin(TURN * progress) }
  end,
  walk = function(progress)
    local swing = math.sin(TURN * progress)
    return { stride = 0.16 * swing, bob = 0.06 * math.abs(swing), lean = 0.1, arm = 0.25 * swing }
  end,
  dash = function()
    return { stride = 0.25, lean = 0.55, arm = 0.6 }
  end,
  windup = function(progress)
    return { lean = -0.25 * progress, arm = -1.9 * math.sqrt(progress) }
  end,
  swing = function(progress)
    local down, back = math.min(1, progress * 3), math.min(1, 3 - progress * 3)
    return { stride = 0.15 * back, lean = 0.3 * down * back, arm = (3 * down - 1.7) * back }
  end,
  hurt = function(progress)
    return { lean = -0.45 * (1 - progress), flash = 1 - progress }
  end,
  dead = function(progress)
    return { fall = progress ^ 2, flash = -0.55 * progress }
  end,
}

---@param agent lodestate.Agent
---@return dungeon.Pose pose the present clip's, blended with the one that is fading out
local function pose_of(agent)
  local old_state, weight, old_progress = agent:fading()
  local pose = (CLIPS[agent:state()] or CLIPS.idle)(agent:progress())
  local old = CLIPS[old_state] and CLIPS[old_state](old_progress or 0) or pose
  for _, part in ipairs(PARTS) do
    local new = pose[part] or 0
    pose[part] = new + ((old[part] or 0) - new) * (weight or 0)
  end
  return pose
end

-- A shape is a colour, and a box with round corners: left, top, width, height and radius.
local STEEL, WOOD, BONE, INK = 0xc9d4e0, 0x7a5230, 0xe8e2cf, 0x17131c
local LOOKS = {
  hero = {
    size = 1,
    legs = 0x39415c,
    body = {
      { 0xb8383b, -0.3, -0.7, 0.2, 0.52, 0.06 },
      { 0x4a78c2, -0.19, -0.7, 0.38, 0.46, 0.08 },
      { WOOD, -0.19, -0.38, 0.38, 0.06, 0 },
      { STEEL, -0.17, -1.04, 0.34, 0.36, 0.13 },
      { INK, 0, -0.9, 0.17, 0.06, 0 },
      { 0xb8383b, -0.2, -1.12, 0.24, 0.1, 0.05 },
    },
    arm = { { STEEL, 0.18, -0.7, 0.08, 0.68, 0.04 }, { 0xe0b040, 0.1, -0.06, 0.24, 0.06, 0.02 } },
  },
  rat = {
    size = 0.85,
    rolls = true, -- onto its back, when it dies
    legs = 0xd09a96,
    body = {
      { 0xd09a96, -0.8, -0.32, 0.45, 0.05, 0.02 },
      { 0x8a7568, -0.42, -0.52, 0.72, 0.38, 0.19 },
      { 0x9c877a, 0.12, -0.55, 0.42, 0.25, 0.12 },
      { 0xd09a96, 0.1, -0.68, 0.17, 0.19, 0.08 },
      { 0xff4030, 0.34, -0.49, 0.06, 0.06, 0.03 },
    },
    arm = {},
  },
  skeleton = {
    size = 1,
    legs = BONE,
    body = {
      { BONE, -0.04, -0.72, 0.08, 0.45, 0 },
      { BONE, -0.18, -0.66, 0.36, 0.06, 0.03 },
      { BONE, -0.15, -0.55, 0.3, 0.06, 0.03 },
      { BONE, -0.14, -0.35, 0.28, 0.08, 0.03 },
      { BONE, -0.16, -1.04, 0.34, 0.32, 0.12 },
      { INK, -0.05, -0.93, 0.08, 0.1, 0.03 },
      { INK, 0.07, -0.93, 0.08, 0.1, 0.03 },
    },
    arm = { { WOOD, 0.2, -0.6, 0.06, 0.72, 0 }, { 0x9aa0a8, 0.24, -0.58, 0.2, 0.24, 0.06 } },
  },
  ogre = {
    size = 1.55,
    legs = 0x4f7038,
    body = {
      { 0x6b9448, -0.3, -0.8, 0.6, 0.56, 0.22 },
      { WOOD, -0.26, -0.36, 0.52, 0.16, 0.04 },
      { 0x7ba655, -0.08, -1, 0.32, 0.3, 0.11 },
      { 0xffd040, 0.1, -0.92, 0.06, 0.05, 0.02 },
      { BONE, 0.17, -0.84, 0.05, 0.1, 0.02 },
    },
    arm = { { WOOD, 0.24, -0.3, 0.08, 0.4, 0.03 }, { WOOD, 0.19, -0.66, 0.18, 0.42, 0.08 } },
  },
  hermit = {
    size = 1,
    legs = WOOD,
    body = {
      { 0x74549c, -0.24, -0.98, 0.46, 0.9, 0.18 },
      { 0xe6b894, -0.06, -0.88, 0.24, 0.2, 0.08 },
      { BONE, -0.04, -0.74, 0.22, 0.3, 0.1 },
    },
    arm = { { WOOD, 0.3, -0.55, 0.05, 1.08, 0 }, { 0x80f0e0, 0.25, -0.68, 0.15, 0.15, 0.07 } },
  },
}

---@param colour integer as 0xRRGGBB
---@param flash number? how far toward white, or below 0 toward black
function figures.set_colour(colour, flash)
  flash = flash or 0
  local function channel(shift)
    local value = math.floor(colour / shift) % 256 / 255
    return value + flash * (flash > 0 and 1 - value or value)
  end
  graphics.setColor(channel(65536), channel(256), channel(1))
end

---@param shapes table[]
---@param flash number
local function draw_shapes(shapes, flash)
  for _, shape in ipairs(shapes) do
    figures.set_colour(shape[1], flash)
    graphics.rectangle("fill", shape[2], shape[3], shape[4], shape[5], shape[6], shape[6], 6)
  end
end

---@param kind string
---@return number tiles
function figures.height(kind)
  return kind == "rat" and 0.7 or 1.15 * (LOOKS[kind] or LOOKS.skeleton).size
end

---Draws in units of tiles.
---@param body dungeon.Body
---@param agent lodestate.Agent? without one, the figure stands still
function figures.draw(body, agent)
  local look = LOOKS[body.kind] or LOOKS.skeleton
  local pose = agent and pose_of(agent) or STILL
  local flash = agent and agent:paused() and body.hero and 0.8 or pose.flash -- hit stop
  graphics.push()
  graphics.translate(body.x, body.y + 0.25)
  graphics.scale(body.dx < 0 and -look.size or look.size, look.size)
  graphics.setColor(0, 0, 0, 0.35)
  graphics.ellipse("fill", 0, 0, 0.36, 0.11, 20)
  graphics.translate(0, -pose.bob - pose.fall * (look.rolls and 0.55 or 0.1))
  graphics.rotate(pose.lean - pose.fall * (look.rolls and TURN / 2 or TURN / 4))
  draw_shapes({
    { look.legs, -0.14 + pose.stride, -0.3, 0.11, 0.3, 0.03 },
    { look.legs, 0.03 - pose.stride, -0.3, 0.11, 0.3, 0.03 },
  }, flash)
  draw_shapes(look.body, flash)
  graphics.translate(0.05, -0.52)
  graphics.rotate(pose.arm + 0.3)
  draw_shapes(look.arm, flash)
  graphics.pop()
end

return figures
