function love.conf(settings)
  settings.version = "11.4"
  settings.identity = "lodestate-dungeon" -- the folder of the save slot
  settings.window.title = "Lodestate: the dungeon"
  settings.window.width, settings.window.height = 960, 720
  settings.modules.audio, settings.modules.sound, settings.modules.physics = false, false, false
end
