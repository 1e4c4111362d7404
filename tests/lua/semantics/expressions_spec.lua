local scene = require "support.scene"

local function is_true(when, params)
  local a =
    { start = "leaf", states = { leaf = { tags = "up" } }, rules = { { to = "b", when = when } } }
  local s = scene {
    params = params or { x = 6, zero = 0 },
    states = { a = a, b = { tags = "down" } },
  }
  return s.tick() == "b"
end

describe("expressions:", function()
  it("they have + - * / with Lua's precedence", function()
    for _, when in ipairs {
      "x + 2 == 8",
      "x - 2 - 1 == 3",
      "1 + x * 2 == 13",
      "(1 + x) * 2 == 14",
      "x / 4 / 3 == 0.5",
      "x - -1 == 7",
    } do
      assert(is_true(when), when)
      assert(not is_true((when:gsub("==", "~="))), when)
    end
  end)

  it("has('tag') and is('state') ask about the agent", function()
    assert.is_true(is_true("has('up') and is('leaf') and is('a')"))
    assert.is_false(is_true("has('down') or is('b')"))
  end)

  it("dividing by 0 gives infinity", function()
    assert.is_true(is_true("x / zero > 1e300 and (0 - x) / zero < -1e300"))
  end)

  it("every comparison with NaN is false, except ~=", function()
    for _, comparison in ipairs { "==", "<", "<=", ">", ">=" } do
      assert.is_false(is_true("zero / zero " .. comparison .. " x"))
      assert.is_true(is_true("not (zero / zero " .. comparison .. " x)"))
    end
    assert.is_true(is_true("zero / zero ~= zero / zero"))
  end)

  it("a product is rounded before it is added, on every platform", function()
    -- The exact product is 1 - 2^-60. Only a fused multiply-add would keep the last part.
    assert.is_true(is_true("p * q - 1 == 0", { p = 1 + 2 ^ -30, q = 1 - 2 ^ -30 }))
  end)

  it("parameters called `has` or `is` keep working", function()
    assert.is_true(is_true("has and is > 1 and has('up')", { has = true, is = 2 }))
  end)
end)
