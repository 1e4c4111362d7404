-- Loads the C half of the module, and names the cause if it was built for another Lua.

-- What the loaders of Linux and macOS say, and what Lua's own check says.
local SIGNS = { "[Ss]ymbol.-[ _']luaL?_%a", "luaL?_%w+: symbol not found", "version mismatch" }

local ok, core = pcall(require, "lodestate.core")
if ok then
  return core
end

for _, sign in ipairs(type(core) == "string" and SIGNS or {}) do
  if core:find(sign) then
    local jit = rawget(_G, "jit")
    local text = "lodestate.core was built for another version of Lua. This program runs %s: build "
      .. "the module with its headers, or check package.cpath.\n%s"
    error(text:format(jit and jit.version or _VERSION, core), 0)
  end
end
error(core, 0)
