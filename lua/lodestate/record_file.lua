-- Where `world:record(path)` gets its file. A host with a file system of its own replaces `open`.
local record_file = {}

---The file needs `write`, `flush` and `close`, which report a failure as Lua's own files do.
---@param path string
---@return file*? file
---@return string? problem
function record_file.open(path)
  if not (io and io.open) then
    return nil, path .. ": it needs Lua's io library, which this host does not provide"
  end
  return io.open(path, "wb")
end

return record_file
