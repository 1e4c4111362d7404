local Player = require "model.player"
local generate = require "model.generate"
local lode = require "lodestate"
local scene = require "support.scene"

local function assert_says(agent, ...)
  local text = agent:why().text
  for _, part in ipairs { ... } do
    assert(text:find(part, 1, true), ("no %q in:\n%s"):format(part, text))
  end
end

local function verdicts(reasons)
  local words = {}
  for index, reason in ipairs(reasons) do
    words[index] = ("%s:%s"):format(reason.name or reason.to, reason.verdict)
  end
  return table.concat(words, " ")
end

describe("why, of a candidate that loses,", function()
  local function two_rules(priority)
    local rules =
      { { to = "b", when = "x > 0" }, { to = "c", when = "x > 0", priority = priority } }
    return scene({ params = { x = 1 }, states = { a = { rules = rules }, b = {}, c = {} } }).agent
  end

  it("names the winner of a tie, and says what broke it", function()
    local agent = two_rules()
    assert.equal("b:moves c:outranked", verdicts(agent:why().candidates))
    assert_says(agent, "rule 1 of a has the same priority, and it is written first")
    assert.matches("rule 1 of a", agent:why().candidates[2].winner)
  end)

  it("names a higher winner with its priority", function()
    local agent = two_rules(2)
    assert.equal("c:moves b:outranked", verdicts(agent:why().candidates))
    assert_says(agent, "a higher candidate moves: rule 2 of a (priority 2)")
  end)

  it("still names the winner once the change has been dropped", function()
    local s = scene {
      requests = { r = {} },
      states = { a = { to = "c" }, b = {}, c = { tags = "r" } },
    }
    s.agent:request("r")
    s.agent:change("b")
    assert_says(s.agent, "request r has the same priority, and requests come first")
    assert.equal("c", s.tick())
    assert.equal("b:outranked", verdicts(s.agent:why().lost))
    assert_says(s.agent, "request r had the same priority")
  end)

  it("lists a change that its own handler replaced", function()
    local function update(_, agent)
      agent:change("b")
      return "c"
    end
    local s = scene { states = { a = { update = update }, b = {}, c = {} } }
    assert.equal("c", s.tick())
    assert.equal("b:replaced", verdicts(s.agent:why().lost))
    assert_says(s.agent, "the same caller then asked for c")
  end)
end)

describe("why, of a fighter,", function()
  local s
  before_each(function()
    s = scene {
      timing = "exact",
      params = { hp = 10, attack = lode.trigger(0.25) },
      requests = { walk = { kind = "state" } },
      rules = { { to = "dead", when = "hp <= 0" } },
      on = { hit = { to = "hurt", unless = "armoured" }, push = "a" },
      states = {
        a = { to = "walking", rules = { { to = "jab", when = "attack" } } },
        walking = { tags = "walk" },
        jab = {
          seconds = 2,
          transit = "a",
          timeline = { { 1, function() end } },
          windows = { armoured = { 0.25, 0.75 }, cancel = { 1.5 } },
        },
        hurt = { seconds = 1, priority = 5, transit = "a", to = "walking" },
        dead = { final = true },
      },
    }
  end)

  it("has no key for what is not in use", function()
    local why = s.agent:why()
    for _, key in ipairs { "windows", "next_cue", "triggers", "speed", "pause_left", "layers" } do
      assert.is_nil(why[key], key)
    end
  end)

  it("shows the windows, the next cue and the triggers that are set", function()
    s.agent:set("attack", true)
    assert.same({ { name = "attack", left = 0.25 } }, s.agent:why().triggers)
    assert.equal("jab", s.tick(1, 0.5))
    local why = s.agent:why()
    assert.is_nil(why.triggers)
    assert.same({ state = "jab", seconds = 1, left = 0.5 }, why.next_cue)
    assert.same({
      { tag = "armoured", state = "jab", from = 0.25, to = 0.75, open = true, left = 0.25 },
      { tag = "cancel", state = "jab", from = 1.5, open = false, left = 1 },
    }, why.windows)
    assert_says(s.agent, "armoured is open for 0.25 s more", "cancel opens in 1.00 s")
  end)

  it("says which table of `on` did not take a message", function()
    s.agent:set("attack", true)
    s.tick(1, 0.5)
    s.agent:send("hit")
    assert.equal("jab", s.tick())
    assert_says(s.agent, "message hit -> hurt was dropped, off: unless armoured (item 1 of")
  end)

  it("calls what a stun refuses protected, names the state and mentions force", function()
    s.agent:send("hit")
    assert.equal("hurt", s.tick())
    s.agent:request("walk")
    s.agent:change("a")
    local why = s.agent:why()
    assert.matches("walk:protected", verdicts(why.candidates))
    assert.equal("a:protected", verdicts(why.lost))
    assert.equal("hurt", why.lost[1].by)
    assert_says(s.agent, "hurt has priority 5, so only a higher priority or `force` can leave it")
  end)

  it("does the same for a death", function()
    s.agent:set("hp", 0)
    s.agent:send("hit")
    assert.equal("dead", s.tick())
    assert.equal("hit:protected", verdicts(s.agent:why().lost))
    assert_says(s.agent, "dead is final, so only its own transitions or `force` can leave it")
    s.agent:send("push")
    s.tick()
    assert_says(s.agent, "change -> a was dropped, protected", "can leave it (on message push)")
  end)

  it("shows the speed and what is left of a timed pause", function()
    s.agent:set_speed(0.5)
    s.agent:pause_for(1)
    s.tick(1, 0.25)
    local why = s.agent:why()
    assert.same({ 0.5, 0.75 }, { why.speed, why.pause_left })
    assert_says(s.agent, "speed 0.5, paused for 0.75 s more")
  end)
end)

describe("why, of what keeps a state from finishing,", function()
  it("names a parent that is not in a final child", function()
    local parent = { start = "x", states = { x = {}, y = { final = true } } }
    parent.rules = { { to = "b", finished = true } }
    assert_says(scene({ states = { a = parent, b = {} } }).agent, "a is not in one of its final")
  end)

  it("names a layer, and has a why for each layer that runs", function()
    local Gun = lode.machine {
      name = "gun",
      start = "aim",
      states = { aim = { seconds = 2, transit = "done" }, done = { final = true } },
    }
    local s = scene {
      states = { a = { layers = { Gun }, rules = { { to = "b", finished = true } } }, b = {} },
    }
    s.tick(1, 0.5)
    assert_says(
      s.agent,
      "layer gun has not reached a final state",
      "gun is in aim (0.50 of 2.00 s)"
    )
    local of_gun = s.agent:why().layers[1]
    assert.same({ "gun", "aim" }, { of_gun.layer, of_gun.state })
    assert.equal("b", s.tick(4, 1))
    assert.is_nil(s.agent:why().layers)
    assert.is_false(s.agent:layer("gun"):why().running)
  end)
end)

describe("on random machines,", function()
  -- A handler, a function or a due message could change things before the next decision.
  local FIXED = { runs = 0, scripts = 0, questions = 0, messages = 0, broadcasts = 0 }
  FIXED.timelines, FIXED.failures, FIXED.unobserving, FIXED.lives = 0, 0, 0, 0

  local function foretold(why)
    for _, candidate in ipairs(why.candidates) do
      if candidate.verdict == "moves" then
        -- The text has the leaf, where `to` can be a parent.
        return (candidate.text:gsub("the twin ", ""):match("to ([%w_]+)"))
      end
    end
  end

  -- Requests age before the decision, so one that has been reached may be gone by then.
  local function has_request_about_to_end(agent)
    for _, request in ipairs(agent:requests()) do
      if request.reached and request.kind ~= "state" then
        return true
      end
    end
  end

  -- The test moves the agent with `settle`, in which nothing waits.
  local function is_held_back(why)
    for _, candidate in ipairs(why.candidates) do
      if candidate.text:find("machine waits") or candidate.text:find("pause") then
        return true
      end
    end
  end

  it("the move that why foretells is the next one that the agent makes", function()
    local moves, rests = 0, 0
    for seed = 1, tonumber(os.getenv("SEEDS")) or 50 do
      local case = generate(seed, 20, FIXED)
      local player, first = Player.new(lode, case.machine), nil
      player.world:observe {
        moved = function(event)
          first = first or event
        end,
      }
      for index, input in ipairs(case.inputs) do
        player:play(input)
        local agent = player:agent(index)
        local why = agent and agent:why()
        if why and not has_request_about_to_end(agent) and not is_held_back(why) then
          first = nil
          pcall(agent.settle, agent) -- a random machine may never settle
          local made = first and not first.layer and first.to or nil
          if foretold(why) ~= made then
            error(
              ("seed %d, input %d: it moved to %s after\n%s"):format(
                seed,
                index,
                tostring(made),
                why.text
              )
            )
          end
          moves, rests = moves + (made and 1 or 0), rests + (made and 0 or 1)
        end
      end
      player.world:close()
    end
    assert.is_true(moves > 100 and rests > 100)
  end)
end)
