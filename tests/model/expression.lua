-- Lua itself evaluates the reference model's expressions, which checks that they mean what they
-- would in Lua.
local expression = {}

local compile = rawget(_G, "loadstring") or load

local KEYWORDS = { ["and"] = 1, ["or"] = 1, ["not"] = 1, ["true"] = 1, ["false"] = 1 }

-- A word is a keyword, a quoted name, a number, a function or a parameter.
local function translate(word, bracket)
  if KEYWORDS[word] or word:find("^'") then
    return word .. bracket
  elseif tonumber(word) then
    return ("(%s + 0.0)"):format(word) -- A whole 0 has no sign to give to a quotient.
  elseif bracket == "(" then
    return "agent:" .. word .. bracket
  end
  return ("agent:param('%s')"):format(word)
end

-- The words that stand outside every `not`. Those that name triggers are the ones to clear.
local function words_outside_not(text)
  local words = {}
  local rest = text:gsub("not%s*%b()", ""):gsub("not%s+[%w_]+", ""):gsub("'[^']*'", "")
  for word in rest:gmatch("[%a_][%w_]*") do
    words[word] = true
  end
  return words
end

-- Gives a function of an agent, and a set of words.
function expression.compile(text)
  local code = text:gsub("([%w_.']+)(%(?)", translate)
  return assert(compile("local agent = ... return " .. code)), words_outside_not(text)
end

return expression
