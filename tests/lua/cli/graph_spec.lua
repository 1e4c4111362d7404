local command = require "support.command"
local run, expect, refute = command.run, command.expect, command.refute

teardown(command.clean)

local function unit()
  return command.machine(
    "unit.lua",
    [[
    name = "unit", start = "stand",
    params = { health = 1 },
    requests = { down = { twins = { walk = "prone" } } },
    rules = { { to = "dead", when = "health <= 0", unless = { "gone" } } },
    subsets = { laden = { { disable = "down" } } },
    states = {
      stand = { tags = { "up" }, to = { "walk" }, on = { hit = "air" } },
      walk = { tags = { "up" }, to = { "stand" } },
      dive = { from_tagged = { "up" }, seconds = 0.5, transit = "prone" },
      prone = { tags = { "down" }, to = { "sleep" } },
      sleep = { tags = { "down" } },
      air = {
        start = "rise",
        rules = { { to = "stand", after = 2 } }, on = { boost = "rise" },
        states = { rise = { transit = "fall" }, fall = {} },
      },
      dead = { tags = { "gone" } },
    },]]
  )
end

-- The arrows of the DOT, by the titles of their ends, and its states.
local function drawn(...)
  local result = run { "graph", ... }
  assert.equal(0, result.status, result.err)
  local titles, states, arrows = {}, {}, {}
  for id, title in result.out:gmatch('\n *([sg]%d+) %[label=["<]([^"<]*)') do
    titles[id] = title
    states[#states + 1] = id:find("^s") and title or nil
  end
  for tail, head, rest in result.out:gmatch("\n  ([%w_]+) %-> ([%w_]+)([^\n]*)") do
    local from, to = tail, head
    if rest:find("dir=back") then
      from, to = to, from
    end
    local label = rest:match('label=" (.*) "')
    local arrow = (titles[from] or "*")
      .. (rest:find("dir=both") and " <> " or " > ")
      .. (titles[to] or "*")
    arrows[#arrows + 1] = arrow .. (label and ": " .. label or "")
  end
  table.sort(states)
  table.sort(arrows)
  return table.concat(states, " "), table.concat(arrows, "\n") .. "\n", result.out
end

local NAMES = {
  'say "hi"',
  "</script>",
  "two\nlines",
  "状態 é",
  "back\\N\\",
  "a&amp;b",
  "]] --> `x` %%",
  "\224",
}

local function oddly_named()
  local states = {}
  for index, name in ipairs(NAMES) do
    local following = NAMES[index + 1] or NAMES[1]
    local tags = index % 2 == 0 and ("%q"):format(name) or ""
    states[index] = ("[%q] = { tags = { %s }, on = { [%q] = %q } }"):format(
      name,
      tags,
      name,
      following
    )
  end
  local fields = "name = %q, start = %q, states = { %s }"
  return command.machine("odd.lua", fields:format(NAMES[5], NAMES[1], table.concat(states, ",")))
end

describe("graph", function()
  it("writes DOT, with conditions on edges", function()
    local states, arrows = drawn(unit())
    assert.equal("dead dive fall prone rise sleep stand walk", states)
    expect(arrows, "any state > dead: health &lt;= 0, unless gone\n", "dive > prone: 0.5 s\n")
    expect(arrows, ": on hit\n", "> stand: after 2 s\n", "stand <> walk\n", "* > stand\n")
  end)

  it("draws a parent as a cluster, with edges that end at its border", function()
    local text = select(3, drawn(unit()))
    local name, inside = text:match("subgraph (cluster_%w+) (%b{})")
    expect(inside, '"air"', '"rise"', '"fall"')
    refute(inside, "stand")
    expect(text, "lhead=" .. name)
  end)

  it("draws a parent's way to its own child from a box inside it", function()
    expect(select(2, drawn(unit())), "any state in air > rise: on boost\n")
  end)

  it("draws from_tagged as one edge", function()
    local _, arrows = drawn(unit())
    assert.equal(1, select(2, arrows:gsub("> dive\n", "")))
    expect(arrows, "tagged up > dive\n")
  end)

  it("names all the tags that a fromTagged needs together", function()
    local path = command.write(
      "both.ext",
      [[{fsm "m" {Start "a"} {State "a" {tag "up"} {tag "armed"}} {State "b" {tag "up"}}
        {State "fire" {tag "fire"} {fromTagged "up" "armed"}}}]]
    )
    expect(select(2, drawn(path)), "tagged up + armed > fire\n")
  end)

  it("keeps a state's neighbours with --around, and theirs with --depth", function()
    assert.equal("dead dive prone sleep", (drawn(unit(), "--around", "prone")))
    assert.equal("dead prone sleep", (drawn(unit(), "--around", "sleep")))
    assert.equal("dead dive prone sleep", (drawn(unit(), "--around", "sleep", "--depth", "2")))
    expect(select(2, drawn(unit(), "--around", "walk")), "walk > tagged up\n", "tagged up > dive\n")
    assert.equal("dead fall rise stand", (drawn(unit(), "--around", "air")))
  end)

  it("draws the twins of the state that --around names", function()
    expect(select(2, drawn(unit(), "--around", "walk")), "walk > prone: twin for down\n")
  end)

  it("keeps a tag's states with --tag, and a subset's with --subset", function()
    local states, arrows = drawn(unit(), "--tag", "down")
    assert.same({ "prone sleep", "prone > sleep\n" }, { states, arrows })
    assert.equal("dead dive fall rise stand walk", (drawn(unit(), "--subset", "laden")))
  end)

  it("refuses an unknown name, and suggests the nearest", function()
    for option, name in pairs { around = "prone", tag = "down", subset = "laden" } do
      local result = run { "graph", unit(), "--" .. option, name .. "e" }
      assert.same({ 1, "" }, { result.status, result.out })
      expect(result.err, ('(did you mean "%s"?)'):format(name))
    end
    assert.equal(2, run({ "graph", unit(), "--depth", "0" }).status)
    assert.equal(2, run({ "graph", unit(), "--format", "png" }).status)
  end)

  it("adds the moves of handlers with --ticks, and offers that where there are no edges", function()
    expect(run({ "graph", "miner" }).err, "--ticks")
    local _, arrows, text = drawn("miner", "--ticks", "4")
    assert.equal("* > mining\nat_bank > mining: seen 1x\nmining > at_bank: seen 1x\n", arrows)
    refute(text, "Bob")
  end)

  it("draws the machine that --machine names", function()
    expect(run({ "graph", "guard", "--machine", "steady" }).out, 'digraph "steady"')
    expect(run({ "graph", "guard", "--machine", "x" }).err, "has jittery, steady")
  end)

  it("writes Mermaid, chosen by --format or by the output's name", function()
    local text = run({ "graph", unit(), "--format", "mermaid" }).out
    expect(text, "flowchart LR\n", '["air"]', '-.->|"0.5 s"|', "health #60;#61; 0")
    assert.equal("", run({ "graph", unit(), "-o", command.path("unit.MMD") }).out)
    assert.equal(text, command.read(command.path("unit.MMD")))
  end)

  it("keeps names as text in Mermaid", function()
    local text = run({ "graph", oddly_named(), "-f", "mermaid" }).out
    local labels = text:gsub("<br>%((.-)%)", " %1"):gmatch('"([^"]*)"')
    local decoded = ""
    for label in labels do
      assert.is_nil(label:gsub("#%d+;", ""):find("[%p\n]"))
      decoded = decoded .. label:gsub("#(%d+);", string.char) .. "\n"
    end
    expect(
      decoded,
      NAMES[1],
      NAMES[2],
      "two\\nlines",
      NAMES[4],
      NAMES[5],
      NAMES[6],
      NAMES[7],
      "\\224"
    )
  end)

  it("says that SVG needs Graphviz where it is missing", function()
    local stand_in = command.write("dot", "#!/bin/sh\nexit 127\n")
    command.shell("chmod +x " .. stand_in)
    local result =
      run { "graph", unit(), "-f", "svg", before = "PATH=" .. command.path("") .. ':"$PATH"' }
    assert.same({ 1, "" }, { result.status, result.out })
    expect(result.err, "SVG needs Graphviz")
  end)

  it("says why it cannot write its output", function()
    local result = run { "graph", unit(), "-o", command.path("absent/x.dot") }
    assert.equal(1, result.status)
    expect(result.err, "cannot write absent/x.dot: No such file")
  end)

  it("does not write over the machine's own file", function()
    local path = unit()
    local text = command.read(path)
    local result = run { "graph", path, "-f", "dot", "-o", (path:gsub("/", "//")) }
    assert.same({ 1, text }, { result.status, command.read(path) })
    expect(result.err, "the picture would replace")
  end)

  it("refuses an extension that names no format, unless --format is given", function()
    local path = command.path("unit.png")
    local result = run { "graph", unit(), "-o", path }
    assert.same({ 1 }, { result.status, command.read(path) })
    expect(result.err, "no format has the extension .png")
    assert.equal(0, run({ "graph", unit(), "-o", path, "-f", "dot" }).status)
    assert.equal(0, run({ "graph", unit(), "-o", command.path("unit") }).status)
    assert.equal(command.read(path), command.read(command.path("unit")))
  end)

  if not command.has("dot") then
    pending("SVG: Graphviz is not installed")
  else
    it("keeps names as text through Graphviz", function()
      local result = run { "graph", oddly_named(), "-f", "svg" }
      assert.same({ 0, "" }, { result.status, result.err })
      local entities, texts = { lt = "<", gt = ">", amp = "&", quot = '"', ["#45"] = "-" }, "\n"
      for text in result.out:gmatch("<text[^>]*>(.-)</text>") do
        texts = texts .. text:gsub("&(#?%w+);", entities) .. "\n"
      end
      for _, name in ipairs(NAMES) do
        local shown = name:gsub("\n", "\\n"):gsub("^\224$", "\\224")
        expect(texts, "\n" .. shown .. "\n", "on " .. shown)
      end
    end)
  end

  if not command.read(command.real_soldier) then
    pending("the real soldier: ../shared is absent")
  else
    it(
      "draws all of the real soldier with fewer lines than edges, and says how to cut it",
      function()
        local states, arrows = drawn(command.real_soldier)
        assert.equal(199, select(2, states:gsub("%S+", "")))
        assert.is_true(select(2, arrows:gsub("\n", "")) < 1019 / 2)
        expect(run({ "graph", command.real_soldier }).err, "--around")
      end
    )
  end
end)
