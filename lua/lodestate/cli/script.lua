-- Finds and compiles the Lua scripts that the commands are given, as editors save them.
local examples = require "lodestate.cli.examples"
local failures = require "lodestate.cli.failures"

local script = {}

---@param path string
---@return "file"|"directory"|nil
---@return string? cause
function script.kind_of(path)
  local file, cause = io.open(path, "rb")
  if not file then
    return nil, cause
  end
  local _, unreadable = file:read(0)
  file:close()
  return unreadable and "directory" or "file"
end

---A file of that name comes first, then an example, then a directory.
---@param name string
---@return string path
function script.locate(name)
  local kind, cause = script.kind_of(name)
  local path = kind == "file" and name or examples.find(name) or kind and name
  if path then
    return path
  elseif name:match("^[%w_-]+$") then
    local names = {}
    for index, example in ipairs(examples.list) do
      names[index] = example.name
    end
    cause = cause .. "; the examples are " .. table.concat(names, ", ")
  end
  error("cannot open " .. cause, 0)
end

---@param path string
---@return string
local function read(path)
  local file, text, cause
  file, cause = io.open(path, "rb")
  if file then
    text, cause = file:read("*a")
    file:close()
  end
  return text or error(("cannot read %s: %s"):format(path, cause), 0)
end

---Raises an error for what is no Lua source, going by its first bytes.
---@param text string
---@param path string
function script.check_encoding(text, path)
  local head = text:sub(1, 2)
  if head == "\255\254" or head == "\254\255" or head:find("%z") then
    error(path .. ":1: the file is UTF-16 or UTF-32, which Lua cannot read; save it as UTF-8", 0)
  elseif head == "\27L" then
    error(path .. ":1: the file is compiled Lua; give its source", 0)
  end
end

---Lua ends a line at CR or LF, so the shebang does too, and line numbers stay true.
---@param text string
---@param path string
---@return string
local function source_of(text, path)
  script.check_encoding(text, path)
  return (text:gsub("^\239\187\191", ""):gsub("^#[^\r\n]*", ""))
end

---@param text string
---@param name string the chunk's name, with its `@` or `=`
---@return function?
---@return string? cause
function script.compile(text, name)
  local compile = rawget(_G, "loadstring") or load
  local chunk, cause = compile(text, name)
  if not (chunk and rawget(_G, "jit")) then
    return chunk, cause
  end
  -- LuaJIT drops the frame of `return lode.machine {}`. A caller of the same name keeps its places.
  return compile("local run = ...; return function(...) return select(1, run(...)) end", name)(
    chunk
  )
end

---Code that was pasted from a web page often holds no-break spaces, which no editor shows.
---@param cause string? why the text does not compile
---@param text string
---@return string?
local function blame_no_break_space(cause, text)
  local mended, count = text:gsub("\194\160", " ")
  local is_cause = count > 0 and script.compile(mended, "=mended")
  return is_cause and cause .. " (a no-break space; replace each with a plain space)" or cause
end

---A game keeps its Lodestate in a folder such as `lib`, and that one may be built for another Lua.
---@param name string
---@return function?
local function find_own_module(name)
  local path = "." .. name:lower():gsub("[/\\]", "."):gsub("%.init$", "")
  return path:find("%.lodestate$") and function()
    return (require "lodestate")
  end or nil
end

---Gives scripts the command's Lodestate: under any name, and as the global that Defold has.
local function supply_own_module()
  local searchers = package.searchers or rawget(package, "loaders")
  if searchers[2] ~= find_own_module then
    rawset(_G, "lodestate", (require "lodestate"))
    table.insert(searchers, 2, find_own_module)
  end
end

---Compiles a script, and lets it `require` the files beside it.
---@param path string
---@return function
function script.load(path)
  local text = source_of(read(path), path)
  local chunk, cause = script.compile(text, "@" .. path)
  supply_own_module()
  local directory = path:match("^.*[/\\]") or "./"
  local beside = (";%s?.lua;%s?/init.lua"):format(directory, directory)
  if not directory:find("[;?]") and not package.path:find(beside, 1, true) then
    package.path = package.path .. beside
  end
  return chunk or error(blame_no_break_space(cause, text), 0)
end

local OWN_FRAMES = {
  "^\t%[C%]",
  "lodestate[/\\]cli[/\\]",
  "[/\\]lodestate:%d+: in ",
  "tail call",
  ":1: in function 'chunk'",
}

---@param frame string
---@return boolean
local function is_own(frame)
  for _, pattern in ipairs(OWN_FRAMES) do
    if frame:find(pattern) then
      return true
    end
  end
  return false
end

---A message handler for xpcall. It adds the user's part of the stack, if that is more than a frame.
---A handler's error brings the stack with it.
---@param failure any
---@return string
function script.traceback(failure)
  if failures.is_refusal(failure) then
    return failure
  end
  local text, stack = tostring(failure):match("^(.-)\nstack traceback:(.*)$")
  local lines = { text or tostring(failure) }
  for frame in (stack or debug.traceback("", 2)):gmatch("\n(\t[^\n]*)") do
    lines[#lines + 1] = not is_own(frame) and frame:gsub("upvalue 'chunk'$", "main chunk") or nil
  end
  local is_unplaced = stack and not lines[1]:find(":%d+: ") -- raised in a C function, say
  return (#lines > 2 or is_unplaced) and table.concat(lines, "\n") or lines[1]
end

---Runs the user's code until it ends, fails, or is stopped by Ctrl-C.
---@param action fun()
---@return boolean ok
---@return string? failure
function script.call(action)
  return require("lodestate.terminal").stoppable(action, script.traceback)
end

return script
