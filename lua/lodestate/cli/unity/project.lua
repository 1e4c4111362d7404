-- The Unity project around a file. Assets name each other by a guid, which is in their `.meta`.
local asset = require "lodestate.cli.unity.asset"
local lfs = require "lfs"

---@class lodestate.unity.Project
---@field folders string[] where its assets are
---@field is_loose boolean no project was found, so only folders that have a `.meta` are searched
---@field paths table<string, string>? by guid, once a file has been sought
---@field assets table<string, lodestate.unity.Asset> those that have been read, by path
local Project = {}
Project.__index = Project

---@param path string
---@return boolean
local function is_folder(path)
  return lfs.attributes(path, "mode") == "directory"
end

---@param path string
---@return string[] folders from the file's own up to the root of the disk
local function folders_above(path)
  path = path:gsub("\\", package.config:sub(1, 1) == "\\" and "/" or "\\")
  if not (path:find("^/") or path:find("^%a:")) then
    path = lfs.currentdir():gsub("\\", "/") .. "/" .. path
  end
  local folders = {}
  for first, step in path:gmatch("()([^/]*)/") do
    if step == ".." then
      table.remove(folders, folders[2] and 1 or nil)
    elseif step ~= "." then
      table.insert(folders, 1, first == 1 and step or (folders[1] or "") .. "/" .. step)
    end
  end
  return folders
end

---@param folder string
---@return string[]
local function folders_of_project(folder)
  return { folder .. "/Assets", folder .. "/Packages", folder .. "/Library/PackageCache" }
end

---@param path string a file in the project
---@param root string? the folder to search, if the user has named one
---@return lodestate.unity.Project
function Project.around(path, root)
  if root and not is_folder(root) then
    error(("--root %s is not a folder"):format(root), 0)
  end
  local above = root and { root } or folders_above(path)
  local folders = root and { root }
  for _, folder in ipairs(above) do
    if is_folder(folder .. "/Assets") and is_folder(folder .. "/ProjectSettings") then
      folders = folders_of_project(folder)
      break
    elseif folder:lower():find("/assets$") or lfs.attributes(folder .. "/package.json.meta") then
      folders = { folder } -- One further out wins, since a project may use this name again.
    end
  end
  local project = { folders = folders or { above[1] .. "/" }, is_loose = not folders, assets = {} }
  return setmetatable(project, Project)
end

---Unity ignores hidden names, and those that end with `~`.
---@param folder string
---@return string[]
local function names_in(folder)
  local names = {}
  local is_open, next_name, listing = pcall(lfs.dir, folder)
  if is_open then
    for name in next_name, listing do
      names[#names + 1] = not (name:find("^%.") or name:find("~$")) and name or nil
    end
  end
  table.sort(names)
  return names
end

---@param path string
---@return string? guid
local function guid_in(path)
  local file = io.open(path, "rb")
  local head = file and file:read(512) or ""
  if file then
    file:close()
  end
  return head:lower():match("guid:%s*(%x+)")
end

---@return table<string, string> paths by guid
function Project:list_files()
  local paths, queue, seen = {}, {}, {}
  for index, folder in ipairs(self.folders) do
    queue[index] = folder
  end
  for _, folder in ipairs(queue) do
    -- A link can lead back to a folder above it. Windows gives no inode.
    local about = lfs.attributes(folder)
    local identity = about and about.ino ~= 0 and about.dev .. ":" .. about.ino or folder
    for _, name in ipairs(seen[identity] and {} or names_in(folder)) do
      local path = folder .. "/" .. name
      local mode = lfs.attributes(path, "mode")
      local guid = mode == "file" and name:lower():find("%.meta$") and guid_in(path)
      if guid then
        paths[guid] = paths[guid] or path:sub(1, -#".meta" - 1)
      elseif mode == "directory" and (not self.is_loose or lfs.attributes(path .. ".meta")) then
        queue[#queue + 1] = path
      end
    end
    seen[identity] = true
  end
  return paths
end

---@param reference lodestate.unity.Record
---@return string? path of the other file that it leads to, if the project has its `.meta`
function Project:path_of(reference)
  local guid = reference:text("guid"):lower()
  self.paths = self.paths or guid ~= "" and self:list_files() or nil
  return self.paths and self.paths[guid]
end

---@param path string
---@return lodestate.unity.Asset
function Project:read(path)
  self.assets[path] = self.assets[path] or asset.read(path)
  return self.assets[path]
end

---@param reference lodestate.unity.Record
---@return boolean
function Project.is_null(reference)
  local id = reference:text("fileID")
  return id == "0" or id == ""
end

---Gives the object that a reference leads to, or raises an error that says why there is none.
---@param reference lodestate.unity.Record
---@param kind string? the type that the object must have
---@return lodestate.unity.Record
function Project:follow(reference, kind)
  local id, guid, file = reference:text("fileID"), reference:text("guid"), reference.asset
  if guid ~= "" then
    local path = self:path_of(reference)
    if not path then
      local text = "the project has no %s with the guid %s; give its folder with --root"
      reference:fail(text, kind or "file", guid)
    end
    file = self:read(path --[[@as string]])
  end
  local object = file.by_id[id]
  if not object then
    reference:fail("the file is cut short or damaged: it lacks the %s &%s", kind or "object", id)
  elseif kind and object.kind ~= kind then
    local text = "the file is damaged, or older than Unity 5: this is a %s, and not the %s expected"
    object:fail(text, tostring(object.kind), kind)
  end
  return object
end

---Follows each reference of a list.
---@param references lodestate.unity.Record[]
---@param kind string
---@param key string? the field of each item that holds its reference
---@return lodestate.unity.Record[]
function Project:follow_all(references, kind, key)
  local objects = {}
  for _, item in ipairs(references) do
    local reference = key and item:record(key) or item
    objects[#objects + 1] = not Project.is_null(reference) and self:follow(reference, kind) or nil
  end
  return objects
end

---@param path string
---@return string
function Project.file_name(path)
  return path:match("[^/\\]*$")
end

return Project
