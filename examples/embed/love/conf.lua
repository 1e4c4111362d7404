function love.conf(settings)
  settings.version = "11.4"
  settings.window.title = "Lodestate: the vault"
  settings.window.width, settings.window.height = 1000, 750
  settings.modules.audio, settings.modules.sound, settings.modules.physics = false, false, false
end
