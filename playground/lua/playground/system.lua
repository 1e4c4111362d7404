-- What scripts find in place of a terminal and a disk, and what they are told where there is none.
local failures = require "lodestate.cli.failures"
local lode = require "lodestate"
local script = require "lodestate.cli.script"
local worker = require "playground.worker"

local system = {}

local function no()
  return false
end

package.loaded["lodestate.terminal"] =
  { interruptible = xpcall, stoppable = xpcall, interrupted = no, is_terminal = no }

math.randomseed(1) -- Going back in time plays the game again, and it must be the same game.
io.stdout:setvbuf("line")

-- The hook that ends endless loops steps aside for another, such as a playtest's, and comes back.
local gethook, sethook = debug.gethook, debug.sethook
rawset(debug, "gethook", function(...)
  if type(gethook(...)) == "function" then
    return gethook(...)
  end
  return nil
end)
rawset(debug, "sethook", function(...)
  sethook(...)
  return gethook() == nil and worker.watch() or nil
end)

---@param name string
---@param lack string
---@return function
local function refusal(name, lack)
  return function()
    error(("%s cannot work in the playground, which has no %s"):format(name, lack), 2)
  end
end

for library, lacks in pairs {
  io = { read = "terminal", popen = "other programs", tmpfile = "disk" },
  os = { execute = "other programs", exit = "process", remove = "disk", rename = "disk" },
} do
  for name, lack in pairs(lacks) do
    _G[library][name] = refusal(library .. "." .. name, lack)
  end
end

local MISSING = "the playground has only the files that you opened together"

local open = io.open
rawset(io, "open", function(path, mode)
  if tostring(mode):find("[wa+]") then
    error(("io.open cannot write %s: the playground has no disk"):format(path), 2)
  end
  local file, cause, code = open(path, mode)
  if file then
    return file
  end
  return nil, ("%s (%s)"):format(cause, MISSING), code
end)

---@type table<string, table<string, true>> the entries of each folder
local folders = {}

---@param paths string[]? all the user's files, if they have changed
function system.set_files(paths)
  folders = paths and {} or folders
  for _, path in ipairs(paths or {}) do
    local folder = ""
    for name in path:gmatch("[^/]+") do
      folders[folder] = folders[folder] or {}
      folders[folder][name], folder = true, folder .. "/" .. name
    end
  end
end

lode.reader(function(path)
  local parts = { "" }
  for name in path:gmatch("[^/]+") do
    if name == ".." and parts[2] then
      parts[#parts] = nil
    elseif name ~= "." then
      parts[#parts + 1] = name
    end
  end
  local entries = folders[table.concat(parts, "/")]
  if entries then
    return require("lodestate.cli.output").sorted_keys(entries)
  end
  local file = open(path, "rb")
  if not file then
    return nil
  end
  local text = file:read("a")
  file:close()
  return text
end)

---@param command string
---@return table args as the command line would give them
function system.arguments(command)
  return { command = command, overlay = {}, root = "." }
end

local HOSTS = {
  love = "LÖVE",
  go = "Defold",
  gui = "Defold",
  msg = "Defold",
  sprite = "Defold",
  vmath = "Defold",
  jit = "LuaJIT",
  ffi = "LuaJIT",
  bit = "LuaJIT",
}

---@param message string
---@return string
local function with_cause(message)
  local module = message:match("module '(.-)' not found")
  local name = message:match("nil value %(global '(%w+)'%)") or module and module:match("^%w*")
  if HOSTS[name] then
    return ("%s; this needs %s, which the playground does not have"):format(message, HOSTS[name])
  elseif message:find("not enough memory") then
    return message .. "; a script has about 500 MB here"
  elseif message:find(MISSING, 1, true) then
    return message
  elseif module or message:find("No such file") or message:find("cannot [orf]%a+ ") then
    return ("%s; %s"):format(message:gsub(":$", ""), MISSING)
  end
  return message
end

---Adds the cause to each error that comes from what the playground lacks.
---@param findings lodestate.cli.Diagnostic[]
---@return lodestate.cli.Diagnostic[] findings
function system.explain(findings)
  for _, finding in ipairs(findings) do
    finding.message = finding.level == "error" and with_cause(finding.message) or finding.message
    finding.via = not finding.message:find("module '.-' not found") and finding.via or nil
  end
  return findings
end

---@param action fun()
---@return boolean ok
---@return lodestate.cli.Diagnostic[] errors
function system.attempt(action)
  local ok, failure = xpcall(action, script.traceback)
  return ok, ok and {} or system.explain(failures.diagnostics(failure))
end

return system
