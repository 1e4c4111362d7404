-- Where `world:record(path)` gets its files. A host with a file system of its own replaces `open`.
local record_file = {}

---Renames a file of the system, in place of any that has the new name.
---@param path string
---@param aside string
---@return boolean is_moved
function record_file.move(path, aside)
  if not (os and os.rename and os.remove) then
    return false
  end
  -- On Windows, a rename fails if the new name is taken.
  return not not (os.rename(path, aside) or os.remove(aside) and os.rename(path, aside))
end

---Opens an empty file. If there is one at the path that is not empty, it moves to `aside` first.
---The file needs `write`, `flush` and `close`, which report a failure as Lua's own files do.
---@param path string
---@param aside string
---@return file*? file
---@return string? problem
function record_file.open(path, aside)
  if not (io and io.open) then
    return nil, path .. ": it needs Lua's io library, which this host does not provide"
  end
  -- A pipe has no size. A name such as /dev/stdout may lead to a file, but must stay where it is.
  local file, problem = io.open(path, "ab")
  if not file or (file:seek("end") or 0) == 0 or path:find("^/dev/") or path:find("^/proc/") then
    return file, problem
  end
  file:close()
  -- Windows cannot move a file that another game is writing, and that trace must stay whole.
  return io.open(record_file.move(path, aside) and path or path .. ".new", "wb")
end

return record_file
