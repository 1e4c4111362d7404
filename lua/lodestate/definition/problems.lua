-- The problems of a definition, in words.
local core = require "lodestate.core"

local problems = {}

---@param character string
---@return string
local function escape(character)
  return character == "\n" and "\\n" or ("\\%03d"):format(character:byte())
end

---@param text string
---@return string
local function one_line(text)
  return (text:gsub("[%z\1-\31\127]", escape))
end

---A user's name as it stands in a message.
---@param name string
---@return string
function problems.quote(name)
  local shown = #name > 80 and name:sub(1, 77):gsub("[\192-\255][\128-\191]*$", "") .. "..." or name
  return '"' .. one_line((shown:gsub('["\\]', "\\%0"))) .. '"'
end

---The end of a message that offers another name: ` (did you mean "chase"?)`.
---@param name string
---@return string
function problems.did_you_mean(name)
  return core.did_you_mean:format(problems.quote(name):sub(2, -2))
end

---Lua's own form for a place in a script, and a compiler's for one in a Gem file.
---@param problem lodestate.Finding
---@return string
local function in_words(problem)
  local place = problem.file and problem.file .. ":" or ""
  if problem.file and problem.line then
    place = place .. problem.line .. ":"
    place = problem.column and place .. problem.column .. ": error:" or place
  end
  local line = one_line(place == "" and problem.message or place .. " " .. problem.message)
  for step in (problem.via or ""):gmatch("[^\n]+") do
    line = line .. "\n  " .. one_line(step)
  end
  return line
end

---Files keep the order of their first problems; within one, problems go by line.
---@param list lodestate.Finding[]
local function sort(list)
  local files, order = {}, {}
  for index, problem in ipairs(list) do
    files[problem.file or ""] = files[problem.file or ""] or index
    order[problem] = index
  end
  table.sort(list, function(a, b)
    if (a.code == "too-many") ~= (b.code == "too-many") then
      return b.code == "too-many"
    elseif (a.file or "") ~= (b.file or "") then
      return files[a.file or ""] < files[b.file or ""]
    elseif (a.line or 0) ~= (b.line or 0) then
      return (a.line or 0) < (b.line or 0)
    end
    return order[a] < order[b]
  end)
end

---Sorts the list, and gives its errors as one text with a line for each.
---@param list lodestate.Finding[]
---@return string
function problems.message(list)
  sort(list)
  local lines = {}
  for _, problem in ipairs(list) do
    if problem.level == "error" then
      lines[#lines + 1] = in_words(problem)
    end
  end
  return table.concat(lines, "\n")
end

return problems
