-- Runs Lua text or a shell command, and gives back what it printed.
local transcript = {}

function transcript.read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return (text:gsub("\r\n", "\n"))
end

function transcript.lines(text)
  local lines = {}
  for line in (text:gsub("[^\n]$", "%0\n")):gmatch("(.-)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

function transcript.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

-- Shell commands after which no file can grow beyond that many blocks. A build for coverage would
-- leave its counts half written, so it writes none.
function transcript.fill_disk_after(blocks)
  local no_counts = "export GCOV_PREFIX=/dev/null GCOV_ERROR_FILE=/dev/null; "
  return no_counts .. "trap '' XFSZ; ulimit -f " .. blocks .. "; "
end

-- Returns both output streams as one text, and the exit status.
function transcript.shell(command)
  local pipe = assert(io.popen("(" .. command .. '\n) 2>&1 </dev/null; echo ":$?"'))
  local output, status = pipe:read("*a"):match("^(.*):(%d+)\n$")
  pipe:close()
  return output, tonumber(status)
end

-- Returns globals whose print and io.write are captured, and a function that takes the text.
function transcript.environment()
  local pieces = {}
  local globals = { io = setmetatable({}, { __index = io }) }
  function globals.io.write(...)
    pieces[#pieces + 1] = table.concat({ ... })
  end
  function globals.print(...)
    local words = {}
    for i = 1, select("#", ...) do
      words[i] = tostring((select(i, ...)))
    end
    globals.io.write(table.concat(words, "\t"), "\n")
  end
  setmetatable(globals, {
    __index = function(_, name)
      if name ~= "arg" then
        return _G[name]
      end
    end,
  })
  local function take()
    local text = table.concat(pieces)
    pieces = {}
    return text
  end
  return globals, take
end

function transcript.compile(source, name, globals)
  local setfenv = rawget(_G, "setfenv")
  if not setfenv then
    return assert(load(source, "@" .. name, "t", globals))
  end
  return setfenv(assert(rawget(_G, "loadstring")(source, "@" .. name)), globals)
end

return transcript
