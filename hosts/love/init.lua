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

---Removes the copies of other versions, and the drafts of games that died while they wrote one.
---@param copy string
local function remove_old_files(copy)
  for _, name in ipairs(fs.getDirectoryItems(COPIES)) do
    local path = COPIES .. "/" .. name
    local about = path ~= copy and fs.getInfo(path)
    if about and not (name:find("%.draft$") and os.time() - (about.modtime or 0) < 60) then
      fs.remove(path)
    end
  end
end

---Another game may be running the copy, so a new one is written as a draft, and then renamed.
---@param copy string
---@param bytes string
local function write_copy(copy, bytes)
  local saves = fs.getSaveDirectory() .. "/"
  local draft = ("%s.%s%d.draft"):format(copy, tostring({}):match("%x+$"), os.clock() * 1e6)
  fs.createDirectory(COPIES)
  local is_written, problem = fs.write(draft, bytes)
  if is_written and os.rename(saves .. draft, saves .. copy) then
    return
  end
  fs.remove(draft)
  -- Windows cannot rename in every alphabet, but it locks a file that is loaded or half written.
  if is_written and fs.read(copy) ~= bytes then
    fs.remove(copy)
    is_written, problem = fs.write(copy, bytes)
  end
  if not is_written then
    fail("cannot copy the library into %s: %s", saves, tostring(problem))
  end
end

---The system cannot load a library from inside a zip, so it gets a copy in the save folder.
---@param path string
---@return string copy
local function copy_out(path)
  local bytes = fs.getInfo(path) and fs.read(path) or fail_as_missing(path)
  local data = require "love.data"
  local hash = love._version_major >= 12 and data.hash("string", "sha1", bytes)
    or data.hash("sha1", bytes)
  local copy = COPIES
    .. "/"
    .. data.encode("string", "hex", hash):sub(1, 16)
    .. path:match("%.%a+$")
  remove_old_files(copy)
  if fs.read(copy) ~= bytes then
    write_copy(copy, bytes)
  end
  return copy
end

---@param path string a path of the system's
---@return lodestate?
---@return string? problem
local function open_library(path)
  local open, problem = package.loadlib(path, "luaopen_lodestate_native")
  return open and open(), problem
end

---On Windows, LÖVE's `require` takes a path in any alphabet, and package.loadlib does not. All
---threads share the search path, so this is the last way to try.
---@param copy string
---@return lodestate?
local function require_copy(copy)
  local search_path = fs.getCRequirePath()
  fs.setCRequirePath(search_path .. ";" .. copy)
  local is_open, lode = pcall(require, "lodestate.native")
  fs.setCRequirePath(search_path)
  return is_open and lode or nil
end

---@param path string a path of love.filesystem's
---@return lodestate?
---@return string? problem
local function open_in_love(path)
  local home = fs.getRealDirectory(path)
  local lode, problem = home and open_library(home .. "/" .. path), nil
  if not lode then
    -- The channel is a lock, so that the game's threads take turns.
    require("love.thread").getChannel(COPIES):performAtomic(function()
      local copy = copy_out(path)
      lode, problem = open_library(fs.getSaveDirectory() .. "/" .. copy)
      lode = lode or require_copy(copy)
    end)
  end
  return lode, problem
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

---LÖVE cannot rename a file, and on Windows Lua cannot in every alphabet. A copy is the last way.
---@param path string
---@param aside string
---@return boolean is_moved
local function move_trace(path, aside)
  local saves = fs.getSaveDirectory() .. "/"
  return package.loaded["lodestate.record_file"].move(saves .. path, saves .. aside)
    or fs.write(aside, fs.read(path) or "") and fs.remove(path)
end

---A file of LÖVE's answers as world:record expects. Without a buffer, each line is a system call.
---@param path string
---@param aside string where a trace that is at the path moves to
---@return table? file
---@return string? problem
local function open_trace(path, aside)
  local about = fs.getRealDirectory(path) == fs.getSaveDirectory() and fs.getInfo(path, "file")
  if about and about.size > 0 and not move_trace(path, aside) then
    path = path .. ".new"
  end
  local file, problem = (fs.openFile or fs.newFile)(path, "w") -- LÖVE 12 has the first
  if not file then
    return nil, ("%s in %s: %s"):format(path, fs.getSaveDirectory(), problem)
  end
  file:setBuffer("full", 65536)
  return file
end

local library = library_path(...)
local lode, problem = (fs and open_in_love or open_library)(fs and without_dots(library) or library)
if not lode then
  fail("cannot load %s: %s", library, problem)
elseif not fs then
  return lode
end
lode.reader(read)
package.loaded["lodestate.record_file"].open = open_trace
return lode
