-- The examples that every command takes by name.
local examples = {}

examples.list = {
  { name = "miner", about = "Bob digs, banks, drinks and sleeps: rules in Lua handlers" },
  { name = "guard", about = "patrol and chase: a transition table, oscillation and its cure" },
  { name = "ghost", about = "a ghost's five states in a maze" },
  { name = "soldier", about = "requests, routes and subsets, from a Gem file" },
  { name = "west_world", about = "Bob and Elsa: messages, delayed and direct" },
  { name = "platformer", about = "parent states, coyote time, a buffered jump and a combo" },
  { name = "boss", about = "phases written as coroutines" },
  { name = "brawler", about = "two fighters: a combo, cancel windows, armour and hit stop" },
  { name = "mech", about = "legs, a torso, a gun and a status effect, as layers" },
  { name = "netplay", about = "rollback: two copies of the brawler predict and rewind" },
}

---Where examples may be: in a checkout, then installed as `lodestate/examples` on the search path.
---@param name string
---@return string[]
local function places_for(name)
  local checkout =
    debug.getinfo(1, "S").source:match("^@(.-)lua[/\\]lodestate[/\\]cli[/\\]%w+.lua$")
  local places = { checkout and checkout .. "examples/" .. name .. ".lua" }
  for template in package.path:gmatch("[^;]+") do
    places[#places + 1] = template:gsub("%?", "lodestate/examples/" .. name)
  end
  return places
end

---@param name string
---@return string? path
function examples.find(name)
  if not name:match("^[%w_]+$") then
    return nil
  end
  for _, path in ipairs(places_for(name)) do
    local file = io.open(path, "rb")
    if file then
      file:close()
      return path
    end
  end
  return nil
end

return examples
