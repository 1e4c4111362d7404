-- The collector's settings and finalisers, the same way in every Lua.
local collector = {}

local newproxy = rawget(_G, "newproxy")

-- A value whose collection calls the function.
function collector.finaliser(action)
  if not newproxy then
    return setmetatable({}, { __gc = action })
  end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = action
  return proxy
end

local function tune(pause, multiplier, step_bits)
  if _VERSION == "Lua 5.5" then
    collectgarbage("incremental")
    collectgarbage("param", "pause", pause)
    collectgarbage("param", "stepmul", multiplier > 10000 and 0 or multiplier)
    collectgarbage("param", "stepsize", math.floor(2 ^ math.min(step_bits, 18)))
  elseif _VERSION == "Lua 5.4" then
    collectgarbage("incremental", pause, math.min(multiplier, 1000), step_bits)
  else
    collectgarbage("setpause", pause)
    collectgarbage("setstepmul", multiplier)
  end
end

function collector.relax()
  tune(200, 200, 13)
end

-- One cycle follows another, in small steps.
function collector.stress()
  -- From 5.4 on, the multiplier counts words of work for each word allocated, not per cent.
  tune(100, _VERSION >= "Lua 5.4" and 24 or 800, 7)
  collectgarbage()
end

-- A whole cycle at every chance, which only a small heap can afford.
function collector.exhaust()
  tune(4, 10000000, 30)
  collectgarbage()
end

-- A finalised value goes in the cycle after its finaliser, and may have kept others.
function collector.collect_all()
  -- LuaJIT's compiled traces hold on to the closures that they were specialised for.
  if jit then
    jit.flush()
  end
  for _ = 1, 4 do
    collectgarbage()
  end
end

return collector
