-- Joins the inspector's files and a trace's data into one HTML page.
local json = require "cjson"
local pictures = require "lodestate.cli.inspect.pictures"

local page = {}

local ASSETS = debug.getinfo(1, "S").source:match("^@(.-)inspect[/\\][^/\\]*$") .. "inspector/"

---@param name string
---@return string
local function asset(name)
  local file, problem = io.open(ASSETS .. name, "rb")
  if not file then
    error("the installation is incomplete: " .. problem, 0)
  end
  local text = file:read("*a")
  file:close()
  return text
end

---@param path string the trace's
---@param fields string more fields of the page's data, as JSON
---@param policy string more directives of its content security policy
---@return string html
local function fill(path, fields, policy)
  local data = '{"title":' .. json.encode(path:match("[^/\\]*$")) .. fields .. "}"
  -- Without a `<`, no name can end the element that holds the data.
  local parts = { data = data:gsub("<", "\\u003c"), policy = policy }
  return (
    asset("page.html"):gsub("{{([%w.]+)}}", function(name)
      return parts[name] or asset(name)
    end)
  )
end

---A page that holds the whole trace, and can reach nothing else.
---@param recorded lodestate.cli.Trace
---@param path string
---@return string html
function page.holding(recorded, path)
  local fields = (',"format":%d,"ending":"%s","lastLine":%d,"pictures":%s,"lines":['):format(
    recorded.format,
    recorded.ending,
    recorded.last_line,
    pictures.encode(recorded)
  )
  return fill(path, fields .. table.concat(recorded.lines, ",") .. "]", "")
end

---A page that asks its own server for the trace.
---@param path string
---@return string html
function page.following(path)
  return fill(path, "", "; connect-src 'self'; img-src 'self'")
end

return page
