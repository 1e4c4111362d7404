-- An HTTP server for one user of this computer. It answers one GET on each connection.
local socket = require "socket"
local terminal = require "lodestate.terminal"

local ADDRESS = "127.0.0.1"
local MAX_REQUEST_BYTES = 65536 -- Cookies of other programs on localhost can fill many kilobytes.
local MAX_CLIENTS = 64
local IDLE_SECONDS = 30

local STATUS_WORDS = {
  [200] = "OK",
  [400] = "Bad Request",
  [403] = "Forbidden",
  [404] = "Not Found",
  [405] = "Method Not Allowed",
  [431] = "Request Header Fields Too Large",
}

---@alias lodestate.cli.Route fun(target: string): (body: string?, type: string?)

---@class lodestate.cli.Client
---@field socket any
---@field request string
---@field response string?
---@field sent integer
---@field deadline number

---@class lodestate.cli.Server
---@field listener any
---@field port integer
---@field token string begins every path, since all users of a computer can reach its ports
---@field url string
---@field route lodestate.cli.Route
---@field clients lodestate.cli.Client[] oldest first
local Server = {}
Server.__index = Server

---@param port integer 0 for any that is free
---@param route lodestate.cli.Route
---@return lodestate.cli.Server
function Server.new(port, route)
  local listener, problem = socket.bind(ADDRESS, port)
  if not listener then
    error(("cannot listen on %s:%d: %s; choose another --port"):format(ADDRESS, port, problem), 0)
  end
  listener:settimeout(0)
  local server = { listener = listener, route = route, clients = {}, token = terminal.secret() }
  server.port = tonumber((select(2, listener:getsockname())))
  server.url = ("http://%s:%d/%s/"):format(ADDRESS, server.port, server.token)
  return setmetatable(server, Server)
end

---@param status integer
---@param body string
---@param content_type string?
---@return string
local function response(status, body, content_type)
  return table.concat({
    ("HTTP/1.1 %d %s"):format(status, STATUS_WORDS[status]),
    ("Content-Type: %s; charset=utf-8"):format(content_type or "text/plain"),
    "Content-Length: " .. #body,
    "Allow: GET",
    "Cache-Control: no-store",
    "Connection: close",
    "Cross-Origin-Resource-Policy: same-origin",
    "Referrer-Policy: no-referrer",
    "X-Content-Type-Options: nosniff",
    "",
    body,
  }, "\r\n")
end

---A web site can point its own name at this computer, and its scripts could then read the trace.
---@param request string
---@return boolean
local function names_this_computer(request)
  local count, is_local = 0, false
  for host in request:lower():gmatch("\nhost:[ \t]*([^\r\n]*)") do
    local name = host:match("^([^:%s]*):?%d*%s*$")
    count, is_local = count + 1, name == ADDRESS or name == "localhost"
  end
  return count == 1 and is_local
end

---@param request string its line and its headers
---@return string
function Server:answer(request)
  local method, target = request:match("^(%u+) (/%S*) HTTP/1%.[01]\r?\n")
  local token, path = (target or ""):match("^/(%x+)(/.*)$")
  if not method then
    return response(400, "This is not an HTTP request for a path.\n")
  elseif token ~= self.token or not names_this_computer(request) then
    return response(403, "The inspector answers only at the address that its command printed.\n")
  elseif method ~= "GET" then
    return response(405, "The inspector answers only GET.\n")
  end
  local body, content_type = self.route(path)
  return body and response(200, body, content_type) or response(404, "There is no such page.\n")
end

---Reads and writes as much as can be done without waiting.
---@param client lodestate.cli.Client
---@return boolean is_over
function Server:serve(client)
  if not client.response then
    local whole, problem, part = client.socket:receive(MAX_REQUEST_BYTES + 1 - #client.request)
    client.request = client.request .. (whole or part)
    local head = client.request:match("^(.-\n)\r?\n")
    if head then
      client.response = self:answer(head)
    elseif #client.request > MAX_REQUEST_BYTES then
      client.response = response(431, "The request is too long.\n")
    else
      return problem ~= "timeout"
    end
  end
  local _, problem, sent = client.socket:send(client.response, client.sent + 1)
  client.sent = sent or client.sent
  return problem ~= "timeout"
end

---Serves whoever is ready, after waiting up to so long for one. A silent client delays nobody.
---@param seconds number
function Server:step(seconds)
  local reading, writing = { self.listener }, {}
  for _, client in ipairs(self.clients) do
    table.insert(client.response and writing or reading, client.socket)
  end
  local readable, writable = socket.select(reading, writing, seconds)
  local now, kept = socket.gettime(), {}
  for index, client in ipairs(self.clients) do
    local is_ready = readable[client.socket] or writable[client.socket]
    local is_surplus = #self.clients - index >= MAX_CLIENTS
    if is_ready and self:serve(client) or is_surplus or now > client.deadline then
      client.socket:close()
    else
      kept[#kept + 1] = client
    end
  end
  local accepted = readable[self.listener] and self.listener:accept()
  if accepted then
    accepted:settimeout(0)
    kept[#kept + 1] = { socket = accepted, request = "", sent = 0, deadline = now + IDLE_SECONDS }
  end
  self.clients = kept
end

return Server
