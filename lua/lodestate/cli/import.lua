-- lodestate import CONTROLLER
local files = require "lodestate.cli.files"
local output = require "lodestate.cli.output"
local unity = require "lodestate.cli.unity"

local import = {}

---@param command table
function import.configure(command)
  command:summary("Write a Unity Animator controller as a Lua definition.")
  command:description(
    "Write a Unity Animator controller as a Lua definition. Whatever is lost or guessed is "
      .. "listed on stderr, and marked with TODO in the result."
  )
  command:epilog("Example:\n   lodestate import Assets/Knight.controller -o knight.lua")
  command:argument("file", "A .controller or .overrideController, saved as text.")
  command:option("-o --output", "The Lua file to write; by default, stdout."):argname("FILE")
  command:option("--lengths", "A file with lines such as `Walk = 1.25 loop`."):argname("FILE")
  command:option("--root", "Where to look for clips; by default, the project."):argname("DIR")
  command:flag("--force", "Replace the output, even if it has been edited.")
end

---The result is the user's to edit, so a second import must not undo that work.
---@param args { file: string, output: string, force: boolean? }
local function refuse_to_replace(args)
  if files.same(args.output, args.file) then
    error(("the result would replace %s; choose another with -o"):format(args.output), 0)
  end
  local is_file = require("lfs").attributes(args.output, "mode") == "file"
  local file = is_file
    and not (args.force or args.output:find("^/dev/"))
    and io.open(args.output, "rb")
  local text = file and file:read("*a") or ""
  if file then
    file:close()
  end
  if text ~= "" and not unity.is_unedited(text) then
    error(("%s has been edited, or is not an import; --force replaces it"):format(args.output), 0)
  end
end

---@param args table
---@return integer status
function import.run(args)
  local result = unity.import(args.file, args)
  unity.build(result) -- This refuses a controller that is beyond a machine's limits.
  if args.output then
    refuse_to_replace(args)
    files.write(args.output, result.text)
  else
    output.write(result.text)
  end
  local has_unknown_length = false
  for _, note in ipairs(result.notes) do
    output.diagnose(note)
    has_unknown_length = has_unknown_length or note.message:find("taken as 1 s", 1, true) ~= nil
  end
  if has_unknown_length then
    io.stderr:write("  To give a length, put `CLIP = SECONDS` in a file, and add --lengths FILE.\n")
  end
  return 0
end

return import
