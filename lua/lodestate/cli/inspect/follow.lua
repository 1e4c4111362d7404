-- lodestate inspect --follow: serves the page, and the lines of a trace as a game writes them.
local Server = require "lodestate.cli.inspect.server"
local Tail = require "lodestate.cli.inspect.tail"
local json = require "cjson"
local output = require "lodestate.cli.output"
local page = require "lodestate.cli.inspect.page"
local pictures = require "lodestate.cli.inspect.pictures"

local LINES_AT_ONCE = 50000
local POLL_SECONDS = 0.05

---The lines after those that the page has, as JSON.
---@param tail lodestate.cli.Tail
---@param from number
---@return string
local function news(tail, from)
  local lines = tail.trace.lines
  local last = math.min(#lines, from + LINES_AT_ONCE)
  local head = json.encode {
    game = tail.run,
    format = tail.trace.format,
    ending = tail.trace.ending,
    problem = tail.problem and output.utf8(tail.problem),
    pictureVersion = tail.trace.picture_version,
    hasMore = last < #lines or tail.has_more,
  }
  local new = from < last and table.concat(lines, ",", from + 1, last) or ""
  return head:sub(1, -2) .. ',"lines":[' .. new .. "]}"
end

---@param server lodestate.cli.Server
---@param tail lodestate.cli.Tail
local function serve(server, tail)
  local reported
  while true do
    tail:read()
    if tail.problem and tail.problem ~= reported then
      output.failure(tail.problem)
    end
    reported = tail.problem
    server:step(tail.has_more and 0 or POLL_SECONDS)
  end
end

---Serves until the user ends the command.
---@param path string
---@param port integer
return function(path, port)
  local tail, html = Tail.new(path), page.following(path)
  tail:read()
  if tail.problem and not tail.trace.format then
    error(tail.problem, 0)
  end
  local server = Server.new(port, function(target)
    local from = tonumber(target:match("^/trace%?from=(%d+)$") or "")
    if from then
      return news(tail, from), "application/json"
    elseif target == "/pictures" then
      return pictures.encode(tail.trace), "application/json"
    end
    return target == "/" and html or nil, "text/html"
  end)
  local verb = tail.size == 0 and "waiting for" or "following"
  output.write(("%s %s at %s (Ctrl-C stops)\n"):format(verb, output.visible(path), server.url))
  io.stdout:flush()
  -- Lua raises Ctrl-C as an error, and here it is the ordinary way to stop.
  local _, failure = pcall(serve, server, tail)
  if not tostring(failure):find("interrupted!$") then
    error(failure, 0)
  end
end
