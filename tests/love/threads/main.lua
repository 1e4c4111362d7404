-- Four threads require Lodestate at once. With NO_LOADLIB=1, package.loadlib and os.rename fail, as
-- they do on Windows for a user whose name has letters outside the code page.
-- luacheck: globals love
local search_path = love.filesystem.getCRequirePath()
local threads = {}
for index = 1, 4 do
  threads[index] = love.thread.newThread [[
    require "love.filesystem"
    if os.getenv("NO_LOADLIB") == "1" then
      package.loadlib, os.rename = function() end, function() end
    end
    love.thread.getChannel("start"):demand()
    assert(require("lib.lodestate").world():ticks() == 0)
  ]]
  threads[index]:start()
end
for _ = 1, #threads do
  love.thread.getChannel("start"):push(true)
end
for _, thread in ipairs(threads) do
  thread:wait()
  assert(not thread:getError(), thread:getError())
end
assert(love.filesystem.getCRequirePath() == search_path, "the C path has changed")
print("threads ran")
love.event.quit()
