-- Writing a command's result, and never over what it was made from.
local files = {}

---Paths can differ and name one file, so this goes by size and first bytes.
---@param path string
---@param other_path string
---@return boolean
function files.same(path, other_path)
  local marks = {}
  for index, each in ipairs { path, other_path } do
    local file = io.open(each, "r+b") -- which, unlike "rb", does not wait at a pipe
    if file then
      local size = file:seek("end") or 0
      marks[index] = size > 0 and file:seek("set") and size .. " " .. (file:read(4096) or "")
      file:close()
    end
  end
  return marks[1] and marks[1] == marks[2] or false
end

---@param path string
---@param text string
function files.write(path, text)
  local file, problem = io.open(path, "wb")
  if not file then
    error("cannot write " .. problem, 0)
  end
  local written, write_problem = file:write(text)
  local closed, close_problem = file:close()
  if not (written and closed) then
    error(("cannot write %s: %s"):format(path, write_problem or close_problem), 0)
  end
end

return files
