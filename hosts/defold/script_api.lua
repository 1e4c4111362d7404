-- lua script_api.lua TYPES...: prints the .script_api, from which Defold's editor completes names.
-- It holds the fields of the class `lodestate`, and each method, such as `agent:send`.
local cjson = require "cjson"

local PLAIN = { string = "string", boolean = "boolean", number = "number", integer = "number" }

---A string in JSON is one in YAML, but for the escaped slash.
---@param text string
---@return string
local function quote(text)
  return (cjson.encode(text):gsub("\\(.)", { ["/"] = "/" }))
end

---Splits at the first separator that is not inside brackets or quotes.
---@param text string
---@param separator string a pattern
---@return string before
---@return string after
local function split(text, separator)
  local masked = text
  for _, pair in ipairs { '""', "()", "{}", "<>" } do
    masked = masked:gsub("%b" .. pair, function(inside)
      return ("_"):rep(#inside - 1) .. inside:sub(-1)
    end)
  end
  local first, last = masked:gsub("%): ", "):_"):find(separator)
  return text:sub(1, (first or 0) - 1), last and text:sub(last + 1) or ""
end

---Defold knows five types. The exact one goes into the description.
---@param name string
---@param annotation string a type, and perhaps words about it
---@return table
local function value(name, annotation)
  local type, words = split(annotation, " ")
  local kind = type:match("^fun%(") and "function" or type:match('^"') and "string"
  kind = kind or PLAIN[type:match("^(%a+)%??$")] or "table"
  return {
    name = name:gsub("%?$", ""),
    type = kind,
    optional = name:find("?", 1, true) and true,
    desc = (kind == type and words or ("`%s` %s"):format(type, words)):match("^(.-) *$"),
  }
end

---@param name string
---@param annotation string
---@param desc string
---@return table
local function field(name, annotation, desc)
  local list, result = annotation:match("^fun(%b()):? ?(.*)")
  local member = value(name, annotation)
  member.desc = desc
  if list then
    result = result:gsub("^%w+: ", "") -- it may have a name
    member.parameters, member.returns = {}, { result ~= "" and value("result", result) or nil }
    local rest = list:sub(2, -2)
    while rest ~= "" do
      local parameter
      parameter, rest = split(rest, ", ")
      table.insert(member.parameters, value(parameter:match("^([^:]+):? ?(.*)")))
    end
  end
  return member
end

local module = { name = "lodestate", type = "table", desc = "State machines.", members = {} }
local entries = { module }

---@param path string
local function read_types(path)
  local class, words, parameters, returns = nil, {}, {}, {}
  for line in io.lines(path) do
    local tag, rest = line:match("^%-%-%-@(%a+) (.*)")
    local object, method = line:match("^function (%w+):([%w_]+)")
    if tag == "param" then
      table.insert(parameters, value(rest:match("^(%S+) (.*)")))
    elseif tag == "return" then
      local type, after = split(rest, " ")
      local name, about = after:match("^(%S*) ?(.*)")
      table.insert(returns, value(name ~= "" and name or "result", type .. " " .. about))
    elseif not tag and line:find("^%-%-%-") then
      table.insert(words, line:sub(4))
    elseif tag == nil or tag == "class" or tag == "field" then
      if tag == "field" and class == "lodestate" then
        local name, annotation = rest:match("^(%S+) (.*)")
        table.insert(module.members, field(name, annotation, table.concat(words, " ")))
      elseif method then
        table.insert(entries, {
          name = object:lower() .. ":" .. method,
          type = "function",
          desc = table.concat(words, " "),
          parameters = parameters,
          returns = returns,
        })
      end
      class = tag == "class" and rest or class
      words, parameters, returns = {}, {}, {}
    end
  end
end

---@param list table[]
---@param indent string
local function print_list(list, indent)
  for _, entry in ipairs(list) do
    print(indent .. "- name: " .. quote(entry.name))
    print(indent .. "  type: " .. entry.type)
    print(indent .. "  desc: " .. quote(entry.desc))
    if entry.optional then
      print(indent .. "  optional: true")
    end
    for _, key in ipairs { "members", "parameters", "returns" } do
      if entry[key] and entry[key][1] then
        print(indent .. "  " .. key .. ":")
        print_list(entry[key], indent .. "  ")
      end
    end
  end
end

for _, path in ipairs(arg) do
  read_types(path)
end
print_list(entries, "")
