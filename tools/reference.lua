-- lua tools/reference.lua [--check] PAGE...: fills the manual's tables from lua/lodestate/types.
-- With --check it writes nothing, names each page that would change, and fails if there is one.
--
-- A table after `<!-- types: NAME -->` keeps its two heading lines, and gets a row for each member
-- of that class or alias. A description is the comment above the member, or what follows its `#`.
-- `lodestate.Agent:Reading` means the methods below the comment `-- Reading.`
local FILES = { "module", "definition", "world", "agent", "save", "playtest" }

---@alias reference.Row { name: string, type: string?, about: string }

---@param path string
---@return string
local function read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return (text:gsub("\r\n", "\n"))
end

---@type table<string, reference.Row[]>, table<string, string>
local members, aliases = {}, {}

---@param group string
---@param row reference.Row
local function add(group, row)
  members[group] = members[group] or {}
  table.insert(members[group], row)
end

---@param text string
local function read_types(text)
  local class, section, comment = "", "", {}
  for line in text:gmatch("(.-)\n") do
    local declaration, about = line:match("^(.-) # (.*)")
    declaration, about = declaration or line, about or table.concat(comment, " ")
    local alias, meaning = declaration:match("^%-%-%-@alias (%S+) ?(.*)")
    local field, type = declaration:match("^%-%-%-@field ([%w_]+)%?? (.*)")
    local value = declaration:match('^%-%-%-| "(.-)"')
    local object, method = declaration:match("^function (%w+):(.*) end")
    class = alias or line:match("^%-%-%-@class .-(lodestate[%w.]*)") or class
    section = line:match("^%-%- (%u%l+)[.,]") or section
    if alias then
      aliases[alias] = meaning
    elseif field or value then
      add(class, { name = field or value, type = type, about = about })
    elseif method then
      local group = "lodestate." .. object .. (section ~= "" and ":" .. section or "")
      add(group, { name = method, about = about })
    end
    if line:find("^%-%-%-[^@|]") then
      comment[#comment + 1] = line:sub(4)
    elseif not line:find("^%-%-%-@[pro]") then -- a param, return or overload precedes its method
      comment = {}
    end
  end
end

---A field that holds a function is shown with the names of its parameters.
---@param row reference.Row
---@return string
local function label(row)
  local list = (aliases[row.type or ""] or row.type or ""):match("^fun(%b())")
  if not list then
    return row.name
  end
  local names = list:sub(2, -2):gsub("%b{}", ""):gsub("%??: [^,]*", "")
  return ("%s(%s)"):format(row.name, names)
end

---@param page string
---@return string
local function fill(page)
  local pattern = "(<!%-%- types: (%S+) %-%->\n|[^\n]*\n|[^\n]*).-\n\n"
  local filled = (page .. "\n"):gsub(pattern, function(heading, name)
    local lines = { heading }
    for _, row in ipairs(members[name] or error("the types have no " .. name, 0)) do
      assert(row.about ~= "", ("%s of %s has no description"):format(row.name, name))
      lines[#lines + 1] = ("| `%s` | %s |"):format(label(row), row.about)
    end
    return table.concat(lines, "\n") .. "\n\n"
  end)
  return filled:sub(1, -2)
end

for _, name in ipairs(FILES) do
  read_types(read("lua/lodestate/types/" .. name .. ".lua"))
end

local only_checks, is_stale = arg[1] == "--check", false
for i = only_checks and 2 or 1, #arg do
  local page = read(arg[i])
  local filled = fill(page)
  if filled ~= page and only_checks then
    print(("%s differs from the types: run lua tools/reference.lua %s"):format(arg[i], arg[i]))
    is_stale = true
  elseif filled ~= page then
    local file = assert(io.open(arg[i], "wb"))
    assert(file:write(filled))
    assert(file:close())
  end
end
os.exit(is_stale and 1 or 0)
