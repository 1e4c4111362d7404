local lode = require "lodestate"

return lode.machine {
  name = "lamp",
  start = "off",
  params = {},
  states = {
    off = { on = { press = "lit" } },
    lit = { on = { press = "off" } },
  },
}
