-- Tab completion: commands, globals, fields and methods, and inside a string the machine's names.
local commands = require "lodestate.cli.repl.commands"
local examples = require "lodestate.cli.examples"
local layers = require "lodestate.cli.layers"

-- What the first argument of an agent's method names.
local SPACES = {
  change = "states",
  is = "states",
  finish = "states",
  request = "requests",
  cancel = "requests",
  route = "requests",
  data = "requests",
  set = "params",
  get = "params",
  set_subset = "subsets",
  has = "tags",
  send = "messages",
  call = "messages",
  broadcast = "messages",
  wait_for = "messages",
  layer = "layers",
}

-- The methods that take a name such as "legs.run".
local TAKES_DOTTED = { is = true, has = true, request = true, cancel = true }

---@param names table<any, boolean> to add to
---@param map table?
local function add_keys(names, map)
  for key in next, map or {} do
    names[key] = true
  end
end

---@param path string such as `a.b.c`; nothing in it is called
---@return any
local function value_at(path)
  local value = _G ---@type any
  for name in path:gmatch("[^.]+") do
    value = (type(value) == "table" or type(value) == "userdata") and value[name] or nil
  end
  return value
end

---@param value any
---@return table<any, boolean> its keys, and those that it inherits
local function members_of(value)
  local names = {}
  for _ = 1, 16 do -- __index may be a cycle
    add_keys(names, type(value) == "table" and value or nil)
    value = rawget(debug.getmetatable(value) or {}, "__index")
  end
  return names
end

---@param session lodestate.cli.Session
---@param receiver any
---@return table<any, boolean> the receiver's machine, or else all in use
local function machines_for(session, receiver)
  if type(receiver) == "userdata" and receiver.machine then
    return { [receiver:machine()] = true }
  end
  local machines = {}
  for _, agent in ipairs(session:current_world():agents()) do
    machines[agent:machine()] = true
  end
  return machines
end

---@param machine any
---@param space string
---@return table<string, any> names
local function own_names(machine, space)
  local description, names = layers.describe(machine), {}
  if space == "messages" then
    add_keys(names, description.on)
    for _, state in pairs(description.states) do
      add_keys(names, state.on)
    end
  end
  for _, tag in ipairs(space == "tags" and description.tags or {}) do
    names[tag] = true
  end
  return space ~= "layers" and description[space] or names
end

---@param names table<any, boolean> to add to
---@param machine any
---@param space string
---@param takes_dotted boolean?
local function add_layer_names(names, machine, space, takes_dotted)
  for _, layer in ipairs(layers.list(machine)) do
    if space == "layers" then
      names[layer.name] = true
    elseif space == "messages" or takes_dotted then
      for name in pairs(own_names(layer.machine, space)) do
        names[takes_dotted and layer.name .. "." .. name or name] = true
      end
    end
  end
end

---@param before string the line up to a method's colon
---@return any
local function receiver_at_end(before)
  local path, name = before:match("([%w_.]+):layer%s*%(?%s*[\"']([^\"']*)[\"']%s*%)?$")
  if path then
    return value_at(path):layer(name)
  end
  return value_at(before:match("[%w_.]*$"))
end

---@param session lodestate.cli.Session
---@param before string the line up to the opening quote
---@return table<any, boolean>
local function machine_names(session, before)
  local call, method = before:match("^(.*):([%w_]+)%s*%(?%s*$")
  local space, names = SPACES[method] or before:find("state%(%)%s*[=~]=%s*$") and "states", {}
  for machine in pairs(machines_for(session, call and receiver_at_end(call))) do
    for _, wanted in ipairs(space and { space } or { "states", "requests" }) do
      add_keys(names, own_names(machine, wanted))
      add_layer_names(names, machine, wanted, TAKES_DOTTED[method])
    end
  end
  return names
end

---@param line string
---@return integer? where the string that is still open starts
local function open_quote(line)
  local opened, at = nil, 1
  while at <= #line do
    local character = line:sub(at, at)
    if opened and character == "\\" then
      at = at + 1
    elseif opened and character == line:sub(opened, opened) then
      opened = nil
    elseif not opened and character:find("[\"']") then
      opened = at
    end
    at = at + 1
  end
  return opened
end

---@param list { name: string }[]
---@return table<string, boolean>
local function names_in(list)
  local names = {}
  for _, item in ipairs(list) do
    names[item.name] = true
  end
  return names
end

---@param session lodestate.cli.Session
---@param line string
---@return table<any, any> names
---@return string typed the end of the line, which they continue
---@return string closer for a lone match
local function candidates(session, line)
  local quote = open_quote(line)
  if line:find("^%s*:%a*$") then
    return names_in(commands.list), line:match("%a*$"), " "
  elseif line:find("^%s*:load%s") then
    return names_in(examples.list), line:match("%S*$"), ""
  elseif line:find("^%s*:rewind%s") then
    return session.snapshots, line:match("%S*$"), ""
  elseif quote then
    -- readline closes the quote
    return machine_names(session, line:sub(1, quote - 1)), line:sub(quote + 1), ""
  end
  local path, mark, typed = line:match("([%a_][%w_.]*)([.:])([%w_]*)$")
  local holder, names = _G, {}
  local call, method = line:match("^(.*:layer%s*%b()):([%w_]*)$")
  if call then
    holder, mark, typed = receiver_at_end(call), ":", method
  elseif path then
    holder = value_at(path)
  end
  for name in pairs(members_of(holder)) do
    if type(name) == "string" and name:find("^[%a_][%w_]*$") and not name:find("^__") then
      names[name] = mark ~= ":" or type(holder[name]) == "function" or nil
    end
  end
  return names, typed or line:match("[%w_]*$"), mark == ":" and "(" or ""
end

---@param session lodestate.cli.Session
---@param line string up to the cursor
---@param from integer where the word that readline replaces starts
---@return string[] replacements
return function(session, line, from)
  local names, typed, closer = candidates(session, line)
  local matches = {}
  for name in pairs(names) do
    if name:sub(1, #typed) == typed and not name:find("[%c\\\"']") then
      matches[#matches + 1] = line:sub(from) .. name:sub(#typed + 1)
    end
  end
  table.sort(matches)
  return #matches == 1 and { matches[1] .. closer } or matches
end
