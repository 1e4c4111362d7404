-- Rollback netcode, with two copies of the brawler's world in one process.
--
-- Each player's input reaches the other a few frames late. Until it does, the other game predicts
-- that the player still holds the same button. When a prediction turns out wrong, that game rewinds
-- to the frame of the mistake and plays forward again. Both games end with the same hash.
--
--   lodestate run examples/netplay.lua
local lode = require "lodestate"

local folder = debug.getinfo(1, "S").source:match("^@(.-)[^/\\]*$")
local Fighter, populate = assert(loadfile(folder .. "brawler.lua"))("as a module")

local FRAMES, CHECK_EVERY = 360, 60
local RING = 10 -- more frames than any input can be late
local OWNERS = { owners = true } -- snapshots and hashes cover the fighters too
local OTHER = { left = "right", right = "left" }

local Game = {}
Game.__index = Game

local function new_game(side)
  local world = lode.world()
  local game = { side = side, world = world, scene = populate(world), rewinds = 0, replayed = 0 }
  game.inputs = { left = {}, right = {} } -- by frame, with false for no button
  game.confirmed = 0 -- the other player's input is known up to this frame
  game.predicted, game.hashes, game.ring = {}, {}, {}
  return setmetatable(game, Game)
end

function Game:play(frame)
  local scene, remote = self.scene, OTHER[self.side]
  self.ring[frame % RING] = self.world:snapshot(self.ring[frame % RING], OWNERS)
  self.predicted[frame] = self.inputs[remote][math.min(frame, self.confirmed)] or false
  local buttons = { [self.side] = self.inputs[self.side][frame], [remote] = self.predicted[frame] }
  scene.press(scene.left, buttons.left or nil)
  scene.press(scene.right, buttons.right or nil)
  self.world:tick(scene.dt)
  self.hashes[frame] = frame % CHECK_EVERY == 0 and self.world:hash(OWNERS) or nil
end

-- Takes the packets that have arrived, and plays again from the first wrong prediction.
function Game:receive(link, now)
  local last_played, first_wrong = self.world:ticks(), nil
  while link[1] and link[1].arrives <= now do
    local packet = table.remove(link, 1)
    self.inputs[OTHER[self.side]][packet.frame], self.confirmed = packet.button, packet.frame
    if packet.frame <= last_played and packet.button ~= self.predicted[packet.frame] then
      first_wrong = first_wrong or packet.frame
    end
  end
  if first_wrong then
    self.world:rewind(self.ring[first_wrong % RING])
    for frame = first_wrong, last_played do
      self:play(frame)
    end
    self.rewinds, self.replayed = self.rewinds + 1, self.replayed + last_played - first_wrong + 1
  end
end

function Game:send(link, frame, delay)
  local button = self.scene.buttons(frame, self.side) or false
  self.inputs[self.side][frame] = button
  link[#link + 1] = { frame = frame, button = button, arrives = frame + delay }
end

local function play()
  local left, right = new_game("left"), new_game("right")
  local to_left, to_right = {}, {}
  for frame = 1, FRAMES do
    left:send(to_right, frame, 3 + frame % 2)
    right:send(to_left, frame, 5 + frame % 3)
    left:receive(to_left, frame)
    right:receive(to_right, frame)
    left:play(frame)
    right:play(frame)
  end
  left:receive(to_left, math.huge)
  right:receive(to_right, math.huge)

  print("frame  left's hash       right's hash")
  for frame = CHECK_EVERY, FRAMES, CHECK_EVERY do
    local one, other = left.hashes[frame], right.hashes[frame]
    print(("%5d  %s  %s  %s"):format(frame, one, other, one == other and "equal" or "DESYNC"))
  end
  for _, game in ipairs { left, right } do
    local line = "%s's game rewound %d times and replayed %d frames. It ends with %s against %s."
    local scene = game.scene
    print(
      line:format(game.side, game.rewinds, game.replayed, scene.left:state(), scene.right:state())
    )
  end
end

if arg then
  play()
end
return Fighter, populate
