function love.conf(settings)
  settings.identity = "shipped"
  for _, module in ipairs { "audio", "graphics", "joystick", "window" } do
    settings.modules[module] = false
  end
end

function love.errorhandler(message)
  io.stderr:write(debug.traceback(tostring(message), 2), "\n")
  os.exit(1)
end
