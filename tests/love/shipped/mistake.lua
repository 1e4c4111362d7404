local lode = require "lib.lodestate"

local Mistake = lode.machine {
  start = "idle",
  states = {
    idle = { on = { go = "nowhere" } },
  },
}

return Mistake
