-- Runs the `lodestate` command as a user would, on files in a scratch folder.
local command = {}

command.program = assert(os.getenv("LODESTATE"), "LODESTATE must hold the command")
command.real_soldier = "../shared/gem/as2/human_fsm.ext"

function command.quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

function command.shell(line)
  local pipe = assert(io.popen(line))
  local text = pipe:read("*a")
  pipe:close()
  return text
end

function command.has(program)
  return command.shell("command -v " .. program) ~= ""
end

function command.read(path)
  local file = io.open(path, "rb")
  if file then
    local text = file:read("*a")
    file:close()
    return text
  end
end

local folder

function command.path(name)
  folder = folder or command.shell("mktemp -d"):match("[^\n]+")
  return folder .. "/" .. name
end

function command.clean()
  if folder then
    command.shell("rm -r " .. command.quote(folder))
    folder = nil
  end
end

function command.write(name, text)
  local file = assert(io.open(command.path(name), "wb"))
  file:write(text)
  file:close()
  return command.path(name)
end

-- A script that returns the machine with these fields.
function command.machine(name, fields)
  return command.write(name, 'return require("lodestate").machine {\n' .. fields .. "}\n")
end

-- `words` may also hold `input`, and `before`: what the shell's line starts with.
-- In the result's `out` and `err`, the scratch folder is left out of paths.
function command.run(words)
  local line = { words.before or "", command.program }
  for _, word in ipairs(words) do
    line[#line + 1] = command.quote(word)
  end
  local input, errors = command.write(".input", words.input or ""), command.path(".errors")
  local out, status = command
    .shell(('%s <"%s" 2>"%s"; echo " $?"'):format(table.concat(line, " "), input, errors))
    :match("^(.*) (%d+)\n$")
  local prefix = command.path(""):gsub("%p", "%%%0")
  local err = command.read(errors):gsub(prefix, "")
  return { status = tonumber(status), out = out:gsub(prefix, ""), err = err }
end

function command.expect(text, ...)
  for _, part in ipairs { ... } do
    if not text:find(part, 1, true) then
      error(("expected %q in:\n%s"):format(part, text), 2)
    end
  end
end

function command.refute(text, part)
  if text:find(part, 1, true) then
    error(("did not expect %q in:\n%s"):format(part, text), 2)
  end
end

return command
