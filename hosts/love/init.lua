-- Lodestate for LÖVE. Copy this folder anywhere into a game, and `require` it.
-- It loads the library for this computer, and has Lodestate use love.filesystem.
-- Without LÖVE, as in a game's unit tests, it also works in plain LuaJIT.

local SYSTEMS = { Windows = "windows", ["OS X"] = "macos", OSX = "macos", Linux = "linux" }
local ENDINGS = { windows = ".dll", macos = ".dylib", linux = ".so" }
local COPIES = "lodestate-native" -- a folder in the save folder

local fs = love and love.filesystem

local function fail(text, ...)
  error("lodestate: " .. text:format(...), 0)
end

---The library's path in this folder, or what its path would be.
---@param module string the name that this file was required by
---@return string
local function library_path(module)
  local system = love and love._os or jit and jit.os or _VERSION
  if not (jit and SYSTEMS[system]) then
    fail(
      "this folder is for LÖVE or LuaJIT on Windows, macOS and Linux, and this is %s. Compile "
        .. "lodestate.c into the program instead: see 'Two files' in docs/embedding.md",
      system
    )
  end
  -- A script that was compiled without debug information does not know its file.
  local folder = debug.getinfo(1, "S").source:match("^@(.*)[/\\]init%.lua$")
    or module:gsub("[./]init$", ""):gsub("%.", "/")
  return ("%s/native/%s-%s%s"):format(folder, SYSTEMS[system], jit.arch, ENDINGS[SYSTEMS[system]])
end

---@param path string
local function fail_as_missing(path)
  fail(
    "there is no %s, the library for this computer. Copy the whole folder into the game. If it "
      .. "has none for this processor, build one: see 'LÖVE' in docs/embedding.md",
    path
  )
end

---@param path string
---@param bytes string
local function write(path, bytes)
  local is_written, problem = fs.write(path, bytes)
  if not is_written then
    fail("cannot copy the library into %s: %s", fs.getSaveDirectory(), tostring(problem))
  end
end

---The system cannot load a library from inside a zip, so it gets a copy in the save folder.
---@param path string
---@return string copy
local function copy_out(path)
  local bytes = fs.getInfo(path) and fs.read(path) or fail_as_missing(path)
  local data = require "love.data"
  local hash = data.encode("string", "hex", data.hash("sha1", bytes)):sub(1, 16)
  local copy = COPIES .. "/" .. hash .. path:match("%.%a+$")
  if fs.getInfo(copy) and fs.read(copy) == bytes then
    return copy
  end

  fs.createDirectory(COPIES)
  for _, name in ipairs(fs.getDirectoryItems(COPIES)) do
    if name:sub(1, #hash) ~= hash then
      fs.remove(COPIES .. "/" .. name)
    end
  end
  -- A second game that starts at the same moment must never load half a file. On Windows the
  -- renaming can fail, but there the system refuses a file that is being written.
  local draft, saves = copy .. "." .. tostring({}):match("%x+$"), fs.getSaveDirectory() .. "/"
  write(draft, bytes)
  if not os.rename(saves .. draft, saves .. copy) then
    fs.remove(draft)
    write(copy, bytes)
  end
  return copy
end

---@param path string
---@return lodestate
local function open_library(path)
  local open, problem = package.loadlib(path, "luaopen_lodestate_native")
  if not open then
    fail("cannot load %s: %s", path, problem)
  end
  return open()
end

---LÖVE's `require` takes a path in any alphabet, and package.loadlib on Windows does not.
---@param copy string
---@return lodestate
local function open_copy(copy)
  local search_path = fs.getCRequirePath()
  fs.setCRequirePath(copy)
  local is_open, lode = pcall(require, "lodestate.native")
  fs.setCRequirePath(search_path)
  -- LÖVE does not say why a library failed, so the second way is there for its message.
  return is_open and lode or open_library(fs.getSaveDirectory() .. "/" .. copy)
end

---love.filesystem refuses the steps `.` and `..`.
---@param path string
---@return string? path nil if it leads out of the game
local function without_dots(path)
  local steps = {}
  for step in path:gmatch("[^/\\]+") do
    if step == ".." then
      if not table.remove(steps) then
        return nil
      end
    elseif step ~= "." then
      steps[#steps + 1] = step
    end
  end
  return table.concat(steps, "/")
end

---@param wanted string
---@return string|string[]|false|nil
local function read(wanted)
  local path = without_dots(wanted)
  local about = path and fs.getInfo(path)
  if not about then
    return nil
  end
  local names = about.type ~= "file" and fs.getDirectoryItems(path)
  if about.type == "directory" or names and names[1] then -- a link may lead to a directory
    return names
  end
  return fs.read(path) or false
end

---A file of LÖVE's answers as world:record expects. Without a buffer, each line is a system call.
---@param path string
---@return table? file
---@return string? problem
local function open_trace(path)
  local file, problem = fs.newFile(path, "w")
  if not file then
    return nil, ("%s in %s: %s"):format(path, fs.getSaveDirectory(), problem)
  end
  file:setBuffer("full", 65536)
  return file
end

local library = library_path(...)
if not fs then
  return open_library(library)
end

local lode = open_copy(copy_out(without_dots(library) or library))
lode.reader(read)
package.loaded["lodestate.record_file"].open = open_trace
return lode
