local traced = require "support.traced"
local transcript = require "support.transcript"

local KEPT = "tests/lua/fixtures/format-1.jsonl"
local HEADER = '{"lodestate":"trace","format":1}\n'

describe("lodestate inspect", function()
  if not pcall(require, "cjson") then
    return pending("needs cjson, which this Lua lacks")
  end
  local browser = require "support.browser"
  local kept, folder = transcript.read(KEPT), nil

  before_each(function()
    folder = transcript.shell("mktemp -d"):match("[^\n]*")
  end)

  after_each(function()
    transcript.shell("rm -r " .. transcript.quote(folder))
  end)

  local function lodestate(words)
    local command = assert(os.getenv("LODESTATE"), "LODESTATE must name the command")
    return transcript.shell(("cd %s && %s %s"):format(transcript.quote(folder), command, words))
  end

  local function inspect(text, options)
    if text then
      local file = assert(io.open(folder .. "/t.jsonl", "wb"))
      file:write(text)
      file:close()
    end
    return lodestate("inspect t.jsonl " .. (options or ""))
  end

  local function page()
    return transcript.read(folder .. "/t.html")
  end

  local function refuses(text, wanted, options)
    local printed, status = inspect(text, options)
    assert.matches(wanted, printed, 1, true)
    assert.equal(1, status)
  end

  it("opens a trace of format 1, and writes the page beside it", function()
    assert.same({ "wrote t.html: 2 agents, 7 moves\n", 0 }, { inspect(kept) })
    assert.equal(page(), (inspect(nil, "-o -")))
  end)

  it("makes a page that refers to no other file", function()
    inspect(kept)
    for _, pattern in ipairs { "src=", "href=", "url%(", "@import", "{{[%w.]+}}" } do
      assert.is_nil(page():match(pattern))
    end
  end)

  it("reads a trace however an editor has saved it", function()
    local function data(text)
      assert.equal(0, select(2, inspect(text)))
      return page():match('"lines":(.-)</script>')
    end
    local plain = data(kept)
    assert.equal(plain, data("\239\187\191" .. kept))
    assert.equal(plain, data((kept:gsub("\n", "\r\n"))))
    assert.equal(plain, data((kept:gsub("\n", "\r"))))
    assert.equal(plain, data("\n" .. kept:gsub("\n", " \t\n\n")))
    assert.equal(plain, data(kept:sub(1, -2)))
  end)

  it("reads a trace that is cut off at any byte after its first line", function()
    local trace, path = require "lodestate.cli.trace", folder .. "/cut.jsonl"
    for size = #HEADER, #kept - 2, 7 do
      local text, file = kept:sub(1, size), assert(io.open(path, "wb"))
      file:write(text)
      file:close()
      local _, whole_lines = kept:sub(1, size + 1):gsub("\n", "")
      local read = trace.read(path)
      assert.equal(whole_lines - 1, #read.lines)
      assert.equal(kept:sub(size, size + 1):find("\n") and "open" or "cut", read.ending)
    end
  end)

  it("says where a trace is cut off, even if zeros follow", function()
    for _, tail in ipairs { '["tick",1,0.', ("\0"):rep(500) } do
      local printed, status = inspect(HEADER .. '["tick",0,0]\n' .. tail)
      assert.matches("t.jsonl:3: warning: the trace is cut off", printed, 1, true)
      assert.equal(0, status)
    end
  end)

  it("refuses what is not a trace, and says why", function()
    refuses(nil, "cannot read t.jsonl")
    refuses("", "t.jsonl is empty")
    refuses("return {}", "t.jsonl:1: error: not a trace")
    refuses("\255\254" .. HEADER:gsub(".", "%0\0"), "UTF-16")
    refuses(HEADER:gsub("1", "2"), "format is 2, and this version reads format 1")
    refuses(kept .. kept, "a second trace begins here")
    refuses(kept .. '["host"]', "more after the trace's end")
  end)

  it("names the line and the fault in a damaged trace", function()
    local start = HEADER
      .. '["tick",5,0]\n["machine",1,{"states":[{"name":"a"}]}]\n["agent",1,1,"a","spawn"]\n'
      .. '["why",1,{}]\n'
    for line, fault in pairs {
      ['["tick",6,'] = "not JSON",
      ['["tick",6,NaN]'] = "not JSON",
      ["7"] = "a line must be a list",
      ['["MOVE"]'] = 'unknown kind of line "MOVE"',
      ['["tick",6]'] = 'a "tick" line has 3 values, not 2',
      ['["tick",6.5,0]'] = 'value 2 of this "tick" line must be a whole number',
      ['["tick",5,0]'] = "tick 5 cannot follow tick 5",
      ['["stay",2,1]'] = 'value 2 of this "stay" line must be the number of an earlier agent',
      ['["move",1,"b",1,"change",null]'] = 'the machine has no state "b"',
      ['["why",2,{"messages":[4]}]'] = 'value 3 of this "why" line must be an object whose',
      ['["machine",2,{"states":[{"name":"a","start":"a"}]}]'] = 'the start of state "a" leads in',
    } do
      refuses(start .. line .. '\n["end"]\n', "t.jsonl:6: error: " .. fault)
    end
  end)

  it("never replaces the trace, and names a page that it cannot write", function()
    refuses(kept, "the page would replace the trace", "-o ./t.jsonl")
    assert.equal(kept, transcript.read(folder .. "/t.jsonl"))
    refuses(kept, "cannot write nowhere/t.html", "-o nowhere/t.html")
  end)

  describe("in Chromium", function()
    if not browser.path then
      return pending("needs chromium on the PATH")
    end

    local function look(script, fragment)
      return browser.run(folder .. "/t.html", script, fragment)
    end

    it("shows the state, graph and why wherever keys, pointer, search or a link lead", function()
      inspect(kept)
      local seen = look(
        [[
        const place = () => `${tick()}: ${text("#why h2")}`;
        seen.linked = place();
        seen.verdicts = texts("#why .verdict");
        seen.graph = [text(".node.in .chip"), text(".centre b"), text(".node.out .chip")];
        seen.keys = ["ArrowRight", "ArrowLeft", "n", "p", "ArrowDown", "End", "ArrowUp", "Home"]
          .map((each) => (press(each), place()));
        enter("#find", "STAGG");
        seen.found = place();
        enter("#tick", "14");
        press("ArrowDown");
        seen.rule = text("#why .words");
        seen.settled = [0, 1].map(() => (press("n"), place()));
        click("#lanes", 0.25, 15);
        seen.clicked = place();
        click("#scrubber", 0.98, 5);
        seen.scrubbed = tick();
        all(".node.out .chip").find((each) => each.textContent === "salute").click();
        seen.browsed = [text(".centre b"), text(".trail .faint")];
        enter("#filter", "#2");
        seen.filtered = text("#labels b");
        const { data } = all("#lanes")[0].getContext("2d").getImageData(300, 9, 1, 1);
        seen.painted = `rgb(${data.slice(0, 3).join(", ")})`;
        enter("#tick", "5");
        seen.chip = all("#why h2 .chip")[0].style.backgroundColor;
        seen.notice = text("#notice");
      ]],
        "#agent=1&tick=4"
      )
      assert.equal("4: sentry #1 is in lying_down", seen.linked)
      assert.same({ "waits", "blocked", "waits" }, seen.verdicts)
      assert.same({ "stand", "lying_down", "prone" }, seen.graph)
      assert.same({
        "5: sentry #1 is in lying_down",
        "4: sentry #1 is in lying_down",
        "6: sentry #1 moves lying_down → prone",
        "3: sentry #1 moves stand → lying_down",
        "3: sentry #2 is in prone",
        "22: sentry #2 was removed after tick 20",
        "22: sentry #1 is in stand",
        "2: sentry #1 is in stand",
      }, seen.keys)
      assert.equal("11: sentry #1 moves stand → stagger", seen.found)
      assert.equal("fear < 2 (fear = 5)|in prone (dropped at tick 11)", seen.rule)
      assert.same(
        { "14: sentry #2 moves prone → stand", "14: sentry #2 moves stand → walk" },
        seen.settled
      )
      assert.equal("7: sentry #1 moves prone → stand", seen.clicked)
      assert.equal(22, seen.scrubbed)
      assert.same({ "salute", "sentry #1 is never here" }, seen.browsed)
      assert.equal("sentry #2", seen.filtered)
      assert.equal(seen.chip, seen.painted)
      assert.equal("", seen.notice)
    end)

    it("opens a trace that is cut off, and says so", function()
      inspect(kept:match('^.-%["move",1,"pro'))
      local seen = look [[
        press("End");
        seen.words = [text("#notice"), text("#summary"), text("#why h2")];
        seen.hidden = all("#notice")[0].hidden;
      ]]
      assert.matches("^The trace is cut off in line %d+", seen.words[1])
      assert.equal("2 agents · 1 move · 4 ticks", seen.words[2])
      assert.equal("sentry #1 is in lying_down", seen.words[3])
      assert.is_false(seen.hidden)
    end)

    it("shows every name as text", function()
      traced.awkward(folder .. "/t.jsonl")
      inspect()
      local seen = look(([[
        seen.states = Array.from({ length: %d }, () => {
          const name = text(".centre b");
          press("n");
          return name;
        });
        seen.label = text("#labels b");
        seen.images = all("img").length;
      ]]):format(#traced.AWKWARD_NAMES))
      assert.same({
        [[say "hi" \ 'there']],
        "</script><img src=x onerror=failures.push(1)><!--",
        [[two\nlines]],
        "Зима 冬",
        [[bad\xFF\xC0]],
        [[bad\x5CxFF\x5CxC0]],
        [[nul\u{0}byte]],
        "__proto__",
        "{{page.css}} %1",
      }, seen.states)
      assert.same({ "</title><b> #1", 0 }, { seen.label, seen.images })
    end)

    it("draws a hub of 200 states so that none overlap and none is left out", function()
      local lode, states = require "lodestate", {}
      for i = 1, 200 do
        states[i] = { name = "state_" .. i, tags = { "any", "t" .. i }, from_tagged = { "any" } }
      end
      local world = lode.world()
      local stop = world:record(folder .. "/t.jsonl")
      local Hub = lode.machine { start = "state_1", states = states, requests = { t150 = {} } }
      world:spawn(Hub, {}):request("t150")
      world:tick(0.25)
      stop()
      inspect()
      local seen = look [[
        press("Home");
        const boxes = all(".node .chip, .centre, .more .chip").map((e) => e.getBoundingClientRect());
        const meet = (a, b) =>
          a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        seen.overlaps = boxes.filter((a) => boxes.some((b) => meet(a, b))).length;
        seen.ways = new Set(texts("#graph .out .chip")).size;
        seen.first = texts(".node.out .chip")[0];
      ]]
      assert.same({ overlaps = 0, ways = 199, first = "state_150" }, seen)
    end)
  end)
end)
