rockspec_format = "3.0"
package = "lodestate"
version = "0.1.0-1"

-- `luarocks make` builds the checkout that it is run in. `luarocks build` and `pack` take this
-- archive, which `./dev dist rock` writes beside a copy of this file.
source = { url = "lodestate-0.1.0.tar.gz", dir = "lodestate-0.1.0" }

description = {
  summary = "A state machine runtime for games",
  license = "MIT",
}

-- The module needs only Lua. The rest is for the command, which also uses the rocks `readline`,
-- `luasocket`, `lyaml` and `luafilesystem` where they are installed.
dependencies = { "lua >= 5.1, < 5.6", "argparse", "lua-cjson" }

-- LuaRocks also installs all of lua/, which has the types and the inspector's page.
build = {
  type = "builtin",
  modules = {
    ["lodestate.core"] = "src/binding/core.c",
    ["lodestate.terminal"] = "src/cli/terminal.c",
  },
  install = {
    bin = { lodestate = "bin/lodestate" },
    lua = {
      ["lodestate.examples.boss"] = "examples/boss.lua",
      ["lodestate.examples.brawler"] = "examples/brawler.lua",
      ["lodestate.examples.ghost"] = "examples/ghost.lua",
      ["lodestate.examples.guard"] = "examples/guard.lua",
      ["lodestate.examples.mech"] = "examples/mech.lua",
      ["lodestate.examples.miner"] = "examples/miner.lua",
      ["lodestate.examples.netplay"] = "examples/netplay.lua",
      ["lodestate.examples.platformer"] = "examples/platformer.lua",
      ["lodestate.examples.soldier"] = "examples/soldier.lua",
      ["lodestate.examples.soldier_gem"] = "examples/soldier.ext",
      ["lodestate.examples.west_world"] = "examples/west_world.lua",
    },
  },
  copy_directories = { "docs" },
}
