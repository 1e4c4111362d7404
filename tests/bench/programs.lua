-- Builds and runs the benchmarks' programs.
local programs = {}

-- The Lua whose build `output` uses. A script that runs in LuaJIT finds LuaJIT's build.
programs.lua = jit and "luajit" or "lua5.4"

local function quoted(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

local function command_of(words)
  local parts = {}
  for i, word in ipairs(words) do
    parts[i] = quoted(word)
  end
  return table.concat(parts, " ")
end

-- Runs a list of words as a command, and returns what it printed. `input` is one line for it.
function programs.run(words, input)
  local command = command_of(words)
  local feed = input and command_of { "printf", "%s\\n", input } .. " | " or ""
  local pipe = assert(io.popen(feed .. command .. " && echo :ok"))
  local output = pipe:read("*a"):match("^(.*):ok\n$")
  pipe:close()
  return output or error("this failed: " .. command, 0)
end

local built = {}

-- Returns the folder of this checkout's optimised build for a Lua, which is made if need be.
function programs.folder(lua)
  built[lua] = built[lua] or programs.run { "tests/bench/build.sh", lua }
  return "build/timed/" .. lua
end

-- Runs a program of the build that is already there, and returns what it printed.
function programs.output(name, ...)
  return programs.run { "build/timed/" .. programs.lua .. "/" .. name, ... }
end

function programs.numbers_in(text)
  local first, second = text:match("(%S+)%s+(%S+)")
  return tonumber(first), tonumber(second)
end

return programs
