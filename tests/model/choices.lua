-- The values that random cases are made of. They are few, so that things often coincide.
return {
  MESSAGES = { "m1", "m2", "m3" },
  SECONDS = { 0.1, 0.2, 0.25, 0.3, 0.5, 1, 1 / 60, 0.11 },
  WAITS = { 0, 0.1, 0.2, 0.3, 0.5, 1, 0.07 },
  STEPS = { 0.1, 0.1, 0.1, 0.1, 0.1, 0.05, 0.25, 1 / 60, 0, 1 },
  SPEEDS = { 0, 0.5, 0.5, 1, 1, 2, 3, 0.3 },
  TRIGGER_TIMES = { 0, 0, 0.1, 0.15, 0.5, math.huge },
  PRIORITIES = { -1, 0, 0, 1, 1, 2, 3 },
  DATA = { 1, 2, 3, "x", true, false },
  YES = { true },
  WINDOW_TAGS = { "w1", "w2" },
  -- Every random machine has these, so a dotted name is right whichever machine it reaches.
  COMMON_TAGS = { "t1", "t2", "w1", "w2" },
  COMMON_STATES = { "s1", "s2" },
  COMMON_REQUESTS = { "t1" },
}
