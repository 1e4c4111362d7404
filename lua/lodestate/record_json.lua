-- The recorder's JSON, by hand: the library depends on Lua alone, and the bytes must not depend
-- on `pairs` or the locale.

local SEQUENCES = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^[\225-\236\238\239][\128-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

---JSON cannot hold a byte that is not UTF-8, so it is spelt \xFF.
---@param bytes string
---@return string
local function spell_stray_bytes(bytes)
  local pieces, at = {}, 1
  while at <= #bytes do
    local character
    for _, pattern in ipairs(SEQUENCES) do
      character = character or bytes:match(pattern, at)
    end
    pieces[#pieces + 1] = character or ("\\x%02X"):format(bytes:byte(at))
    at = at + (character and #character or 1)
  end
  return table.concat(pieces)
end

---@param character string
---@return string
local function escape(character)
  local byte = character:byte()
  return byte < 32 and ("\\u%04x"):format(byte) or "\\" .. character
end

---@param text string
---@return string
local function quote(text)
  if text:find("[^ !#-[%]^-~]") then
    -- Text that already looks like a spelt byte must stay distinct from one.
    text = text:gsub("\\(x[0-9A-F][0-9A-F])", "\\x5C%1"):gsub("[\128-\255]+", spell_stray_bytes)
    text = text:gsub("[^ !#-[%]^-\255]", escape)
  end
  return '"' .. text .. '"'
end

---@param value string|number|boolean|nil
---@return string
local function scalar(value)
  if type(value) == "string" then
    return quote(value)
  elseif type(value) == "number" and value % 1 == 0 and value >= 0 and value < 2 ^ 31 then
    return ("%d"):format(value)
  elseif type(value) == "number" then
    return (("%.14g"):format(value):gsub("[^%de+-]+", ".")) -- whatever the locale's point is
  end
  return value == nil and "null" or tostring(value)
end

---@param items any[]?
---@param encode fun(item: any): string
---@return string
local function list(items, encode)
  local pieces = {}
  for i, item in ipairs(items or {}) do
    pieces[i] = encode(item)
  end
  return "[" .. table.concat(pieces, ",") .. "]"
end

---Makes an encoder of tables, which leaves out the fields that are nil, false, 0 or an empty list.
---@param keys string[] the fields, in order
---@param lists table<string, fun(item: any): string>? the encoder of each list's items
---@return fun(source: table): string
local function object(keys, lists)
  return function(source)
    local pieces = {}
    for _, key in ipairs(keys) do
      local value, item = source[key], lists and lists[key]
      if value and value ~= 0 and not (item and #value == 0) then
        pieces[#pieces + 1] = '"' .. key .. '":' .. (item and list(value, item) or scalar(value))
      end
    end
    return "{" .. table.concat(pieces, ",") .. "}"
  end
end

-- Machines.

---Lua's own `<` follows the locale.
---@param a {message: string}
---@param b {message: string}
---@return boolean
local function by_message(a, b)
  local at = 1
  while at <= #a.message and a.message:byte(at) == b.message:byte(at) do
    at = at + 1
  end
  return (a.message:byte(at) or -1) < (b.message:byte(at) or -1)
end

---@param on table<string, string|true>?
---@return {message: string, to: string}[] entries those that name a state
local function message_edges(on)
  local entries = {}
  for message, to in pairs(on or {}) do
    if to ~= true then
      entries[#entries + 1] = { message = message, to = to }
    end
  end
  table.sort(entries, by_message)
  return entries
end

local encode_rule = object({ "to", "when", "after", "steady", "finished", "unless" }, {
  unless = quote,
})
local encode_on = object { "message", "to" }
local encode_state = object(
  { "name", "parent", "start", "tags", "seconds", "transit", "to", "rules", "on", "file", "line" },
  { tags = quote, to = quote, rules = encode_rule, on = encode_on }
)
local encode_machine = object({ "name", "rules", "on", "states" }, {
  rules = encode_rule,
  on = encode_on,
  states = encode_state,
})

---@param description table from machine:describe()
---@return string
local function describe(description)
  local states = {}
  for _, state in pairs(description.states) do
    local to = {}
    for i, edge in ipairs(state.edges or {}) do
      to[i] = edge.to
    end
    states[#states + 1] = setmetatable(
      { to = to, on = message_edges(state.on) },
      { __index = state }
    )
  end
  table.sort(states, function(a, b)
    return a.index < b.index
  end)
  return encode_machine {
    name = description.name,
    rules = description.rules,
    on = message_edges(description.on),
    states = states,
  }
end

return { scalar = scalar, object = object, machine = describe }
