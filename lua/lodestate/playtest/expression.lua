-- Expressions as Lua functions: to test a promise, and to find where a guard changes its answer.
-- An expression is written as in Lua, so only its names need translating.
local expression = {}

local compile = rawget(_G, "loadstring") or load

local KEYWORDS =
  { ["and"] = true, ["or"] = true, ["not"] = true, ["true"] = true, ["false"] = true }
local QUESTIONS = { is = true, has = true, progress = true, fading = true }
local TOKENS = {
  "%-%-[^\r\n]*",
  "0[xX][%x.]+[pP][+-]?%d+",
  "0[xX][%x.]+",
  "%.?%d[%d.]*[eE][+-]?%d+",
  "%.?%d[%d.]*",
  "[%a_\128-\255][%w_\128-\255]*",
  "'[^']*'",
  '"[^"]*"',
  "[<>=~]=",
  "[-+*/()<>]",
}

---It gets an agent, or any table with an agent's `get`.
---@alias lodestate.playtest.Value fun(agent: any): any

---@class lodestate.playtest.Expression
---@field value lodestate.playtest.Value
---@field code string
---@field names string[] the parameters that it reads
---@field questions string[][] each call, with its argument

---@param text string
---@param at integer
---@return string token
---@return integer after
local function next_token(text, at)
  for _, pattern in ipairs(TOKENS) do
    local token, after = text:match("^%s*(" .. pattern .. ")()", at)
    if token then
      return token, after
    end
  end
  error("an expression cannot hold " .. text:match("%S+", at), 0)
end

---@param code string
---@return lodestate.playtest.Value?
---@return string? problem
local function as_function(code)
  return compile("local agent = ... return " .. code, "=expression")
end

---Raises an error that names the mistake.
---@param text string
---@return lodestate.playtest.Expression
function expression.read(text)
  local words, names, questions, at = {}, {}, {}, 1
  while text:find("%S", at) do
    local word
    word, at = next_token(text, at)
    if QUESTIONS[word] and text:find("^%s*%(", at) then
      table.insert(questions, { word, text:match("^%s*%(%s*['\"]([^'\"]*)", at) })
      word = "agent:" .. word
    elseif word:find("^%-%-") then
      word = ""
    elseif word:find("^[%a_\128-\255]") and not KEYWORDS[word] then
      table.insert(names, word)
      word = ("agent:get(%q)"):format(word)
    elseif word:find("^['\"]") then
      word = ("%q"):format(word:sub(2, -2))
    end
    table.insert(words, word)
  end
  local code = table.concat(words, " ")
  local value, problem = as_function(code)
  if not value then
    error(tostring(problem):gsub("^expression:%d+: ", ""), 0)
  end
  return { value = value, code = code, names = names, questions = questions }
end

---Takes off the brackets that belong to the text around it.
---@param code string
---@return string
local function balanced(code)
  local loose = code:gsub("%b()", function(group)
    return ("."):rep(#group)
  end)
  return code:sub(loose:match(".*%(()") or 1, (loose:find(")", 1, true) or 0) - 1)
end

---Calls `found` with each value of a parameter at which the two sides of a comparison meet, while
---the other parameters have their defaults. It is exact where both sides are linear.
---@param read lodestate.playtest.Expression
---@param defaults table<string, any>
---@param found fun(name: string, threshold: number)
function expression.thresholds(read, defaults, found)
  local clauses = (" " .. read.code):gsub(" and ", "\n"):gsub(" or ", "\n"):gsub(" not ", "\n ")
  for left, right in clauses:gmatch("([^\n<>=~]+)[<>=~]=?([^\n<>=~]+)") do
    local code = ("(%s) - (%s)"):format(balanced(left), balanced(right))
    local gap = as_function(code)
    for name in code:gmatch('get%("(.-)"%)') do
      local function gap_at(value)
        local _, result = pcall(gap or error, {
          get = function(_, each)
            return each == name and value or defaults[each]
          end,
        })
        return tonumber(result) or 0
      end
      if type(defaults[name]) == "number" then
        local threshold = 1 - gap_at(1) / (gap_at(2) - gap_at(1))
        found(name, math.abs(threshold) < 1e15 and threshold or defaults[name])
      end
    end
  end
end

return expression
