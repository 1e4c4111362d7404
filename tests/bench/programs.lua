-- Running the programs in the build folder.
local programs = {}

local function quoted(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

function programs.output(name, ...)
  local words = { quoted("build/" .. name) }
  for _, argument in ipairs { ... } do
    words[#words + 1] = quoted(argument)
  end
  local pipe = assert(io.popen(table.concat(words, " ")))
  local output = pipe:read("*a")
  assert(pipe:close() and output ~= "", name .. " failed")
  return output
end

function programs.numbers(name, ...)
  local first, second = programs.output(name, ...):match("(%S+)%s+(%S+)")
  return tonumber(first), tonumber(second)
end

return programs
