local command = require "support.command"

local HEADER = '{"lodestate":"trace","format":2}\n["tick",0,0]\n'

describe("lodestate inspect --follow", function()
  local has_socket, socket = pcall(require, "socket")
  local has_json, json = pcall(require, "cjson")
  if not (has_socket and has_json) then
    return pending("needs LuaSocket and cjson, which this Lua lacks")
  end
  local pipe, process, port, token

  setup(function()
    command.write("secret.txt", "not for the browser")
    local path = command.quote(command.write("t.jsonl", HEADER))
    pipe =
      assert(io.popen(("echo $$; exec %s inspect --follow %s 2>&1"):format(command.program, path)))
    process = pipe:read("*l")
    port, token = pipe:read("*l"):match("^following .* at http://127%.0%.0%.1:(%d+)(/?%x*)/")
  end)

  teardown(function()
    command.shell("kill " .. process)
    pipe:close()
    command.clean()
  end)

  local function connect()
    local client = assert(socket.connect("127.0.0.1", port))
    client:settimeout(60)
    return client
  end

  local function answer_on(client)
    local whole, _, part = client:receive("*a")
    client:close()
    local status, body = (whole or part):match("^HTTP/1%.1 (%d+).-\r\n\r\n(.*)$")
    return tonumber(status), body
  end

  local function ask(request)
    local client = connect()
    client:send(request)
    return answer_on(client)
  end

  local function get_exactly(target, host)
    return ask(("GET %s HTTP/1.1\r\nHost: %s\r\n\r\n"):format(target, host or "127.0.0.1:" .. port))
  end

  local function get(target, host)
    return get_exactly(token .. target, host)
  end

  -- The server looks at the file between requests, so the second answer knows of a change.
  local function news(from)
    get("/trace?from=0")
    return json.decode((select(2, get("/trace?from=" .. from))))
  end

  local function append(text)
    local file = assert(io.open(command.path("t.jsonl"), "ab"))
    file:write(text)
    file:close()
  end

  it("listens on loopback only", function()
    local Server = require "lodestate.cli.inspect.server"
    local server = Server.new(0, function() end)
    assert.equal("127.0.0.1", (server.listener:getsockname()))
    server.listener:close()
  end)

  it("serves the page at either name of this computer", function()
    for _, host in ipairs { "127.0.0.1:" .. port, "LocalHost:" .. port } do
      local status, body = get("/", host)
      assert.equal(200, status)
      command.expect(body, "<!DOCTYPE html>", '{"title":"t.jsonl"}')
    end
  end)

  it("refuses a request without the token of its address, and does not give it away", function()
    local wrong = token:sub(1, -2) .. (token:sub(-1) == "0" and "1" or "0")
    for _, prefix in ipairs { "", token:sub(1, -2), token .. "0", wrong } do
      for _, target in ipairs { "/", "/trace?from=0" } do
        local status, body = get_exactly(prefix .. target)
        assert.equal(403, status, prefix .. target)
        assert.is_nil(body:find(token:sub(2), 1, true))
      end
    end
    assert.is_nil(select(2, get_exactly("/", "game.test")):find(token:sub(2), 1, true))
  end)

  it("makes a new token of 128 bits each time", function()
    local server = require("lodestate.cli.inspect.server").new(0, function() end)
    server.listener:close()
    local other = server.url:match("(/%x+)/$")
    assert.same({ 33, 33 }, { #token, #other })
    assert.are_not.equal(token, other)
  end)

  it("refuses a request for any other host name", function()
    for _, host in ipairs { "game.test", "localhost.game.test", "127.0.0.1.test", "" } do
      assert.equal(403, (get("/trace?from=0", host .. ":" .. port)), host)
    end
    assert.equal(403, (ask("GET / HTTP/1.0\r\n\r\n")))
    assert.equal(403, (ask("GET / HTTP/1.1\r\nHost: game.test\r\nHost: localhost\r\n\r\n")))
  end)

  it("serves nothing but the page and the trace", function()
    for _, target in ipairs {
      "/secret.txt",
      "/../secret.txt",
      "/page.js",
      "/trace",
      "/trace?from=-1",
    } do
      assert.equal(404, (get(target)), target)
    end
    assert.equal(405, (ask("POST " .. token .. "/ HTTP/1.1\r\nHost: localhost\r\n\r\n")))
    assert.equal(400, (ask("hello\r\n\r\n")))
    assert.equal(431, (ask(("x"):rep(65537))))
    assert.same({}, news("99999999999999999999").lines)
  end)

  it("answers others while one client is silent or slow", function()
    local silent, slow = connect(), connect()
    slow:send("GET " .. token .. "/ HTTP/1.1\r\nHo")
    assert.equal(200, (get("/")))
    slow:send("st: localhost\r\n\r\n")
    assert.equal(200, (answer_on(slow)))
    silent:close()
  end)

  it("sends each line once it is whole", function()
    command.write("t.jsonl", HEADER)
    append('["tick",1,0.5]\n["tick",2,')
    assert.same({ { "tick", 1, 0.5 } }, news(1).lines)
    append('1]\n["end"]\n')
    local last = news(2)
    assert.same({ { { "tick", 2, 1 }, { "end" } }, "stopped" }, { last.lines, last.ending })
  end)

  it("notices a new run, though its trace is already longer", function()
    command.write("t.jsonl", HEADER .. '["tick",1,0.5]\n')
    local first = news(0)
    local longer = command.write("new.jsonl", HEADER .. '["tick",1,0.25]\n["tick",2,0.5]\n')
    assert(os.rename(longer, command.path("t.jsonl")))
    local second = news(0)
    assert.are_not.equal(first.game, second.game)
    assert.same({ "tick", 1, 0.25 }, second.lines[2])
  end)

  it("names a damaged line, keeps what came before, and follows the next run", function()
    command.write("t.jsonl", HEADER .. '["stay",7,1]\n')
    local damaged = news(0)
    command.expect(damaged.problem, 't.jsonl:3: value 2 of this "stay" line')
    assert.equal(1, #damaged.lines)
    command.write("t.jsonl", HEADER)
    assert.is_nil(news(0).problem)
  end)

  it("says why it cannot start", function()
    local function refuses(wanted, words)
      local result = command.run(words)
      command.expect(result.err, wanted)
      assert.is_true(result.status > 0)
    end
    local trace = command.path("t.jsonl")
    refuses("choose another --port", { "inspect", "--follow", "--port", tostring(port), trace })
    refuses("from 0 to 65535", { "inspect", "--follow", "--port", "70000", trace })
    refuses("--port goes with --follow", { "inspect", "--port", "80", trace })
    refuses("not a trace", { "inspect", "--follow", command.write("notes.txt", "some notes\n") })
    local no_socket = "LUA_INIT='package.preload.socket = error'"
    refuses("luarocks install luasocket", { "inspect", "--follow", trace, before = no_socket })
    assert.equal(0, command.run({ "inspect", trace, before = no_socket }).status)
  end)

  it("leaves cjson unloaded until a trace is read", function()
    local no_json = "LUA_INIT='package.preload.cjson = error'"
    local trace = command.path("miner.jsonl")
    assert.equal(0, command.run({ "--help", before = no_json }).status)
    assert.equal(0, command.run({ "run", "--record", trace, "miner", before = no_json }).status)
    command.expect(command.run({ "inspect", trace, before = no_json }).err, "install lua-cjson")
  end)
end)
