-- Plays a LÖVE game from a script, with a fixed step. Keys and clicks go through the event queue.
-- luacheck: globals love
local player = {}

local DT = 1 / 60

local function frame()
  love.event.pump()
  for name, a, b, c in love.event.poll() do
    love.handlers[name](a, b, c)
  end
  love.update(DT)
end

function player.pass(seconds)
  for _ = 1, seconds / DT do
    frame()
  end
end

function player.await(what, test)
  for _ = 1, 20 / DT do
    if test() then
      return print("ok: " .. what)
    end
    frame()
  end
  error("never happened: " .. what, 2)
end

function player.check(what, is_true)
  assert(is_true, "untrue: " .. what)
  print("ok: " .. what)
end

function player.hold(key, seconds)
  love.event.push("keypressed", key, key)
  player.pass(seconds or DT)
  love.event.push("keyreleased", key, key)
end

local function save_picture(name, image)
  local folder = os.getenv("SCREENSHOTS")
  if folder then
    local file = assert(io.open(folder .. "/" .. name .. ".png", "wb"))
    file:write(image:encode("png"):getString())
    file:close()
  end
end

-- Draws a frame, and returns all the text that is on it.
function player.look(name)
  local graphics, texts = love.graphics, {}
  local plain = { print = graphics.print, printf = graphics.printf }
  for key, draw in pairs(plain) do
    graphics[key] = function(text, ...)
      texts[#texts + 1] = text
      draw(text, ...)
    end
  end
  graphics.clear(graphics.getBackgroundColor())
  love.draw()
  graphics.captureScreenshot(function(image)
    save_picture(name, image)
  end)
  graphics.present()
  graphics.print, graphics.printf = plain.print, plain.printf
  return table.concat(texts, "\n")
end

-- Takes the place of LÖVE's main loop.
function player.play(script)
  function love.run()
    if love.load then
      love.load()
    end
    script()
    return function()
      return 0
    end
  end
end

function love.errorhandler(message)
  io.stderr:write(debug.traceback(tostring(message), 2), "\n")
  os.exit(1)
end

return player
