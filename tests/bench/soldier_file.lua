-- The Gem file of W4. It is a game's own, so it is not part of the project.
local soldier_file = { path = os.getenv("SOLDIER") or "../shared/gem/as2/human_fsm.ext" }

function soldier_file.is_there()
  local file = io.open(soldier_file.path)
  return file ~= nil and file:close()
end

-- The same, and says what is skipped if it is absent.
function soldier_file.is_there_for(what)
  if soldier_file.is_there() then
    return true
  end
  local line = "skipped: %s (there is no %s; set SOLDIER to a Gem file)\n"
  io.stderr:write(line:format(what, soldier_file.path))
  return false
end

return soldier_file
