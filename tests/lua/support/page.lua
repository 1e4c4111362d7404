-- Holds a page of the manual to its word.
--
--   ```lua        The page's blocks run in order as one script, so locals carry over. In what
--                 they print, a position reads example.lua:N, with N counted within its block.
--   ```text       Straight after a Lua block: what that block prints.
--   ```console    Each `$ lodestate ...` runs in the project's root and prints what follows it.
--                 Under `lodestate repl`, the lines after a `>` or `>>` prompt are typed in.
--   <!-- from: PATH -->   The next block is an excerpt of that file, and is not run.
--   <!-- file: NAME -->   The next block is not run, but saved in an empty folder, where the page's
--                         commands run from then on.
--   <!-- needs: 5.4 -->   The next block is skipped by older versions of Lua.
--
-- In output and in excerpts, a line of `...` stands for any lines, and a run of blanks for any run.
local transcript = require "support.transcript"

local page = {}

local function read_blocks(text)
  local blocks, open, notes, adjacent = {}, nil, {}, false
  for number, line in ipairs(transcript.lines(text)) do
    local language = line:match("^%s*```(%S*)%s*$")
    local note, value = line:match("^%s*<!%-%- (%a+): (%S+) %-%->%s*$")
    if open and language == "" then
      open, notes, adjacent = nil, {}, true
    elseif open then
      open.lines[#open.lines + 1] = line
    elseif language then
      open = { language = language, line = number, lines = {}, notes = notes }
      if adjacent and language == "text" and not notes.from then
        blocks[#blocks].output = open
      end
      blocks[#blocks + 1] = open
    elseif note then
      notes[note] = value
    elseif line:find("%S") then
      notes, adjacent = {}, false
    end
  end
  assert(not open, "a block is never closed")
  return blocks
end

local function tidy(lines)
  local result = {}
  for i, line in ipairs(lines) do
    result[i] = line:gsub("%s+", " "):match("^ ?(.-) ?$")
  end
  while result[#result] == "" do
    result[#result] = nil
  end
  return result
end

local function matches_from(wanted, i, actual, j)
  while wanted[i] and wanted[i] == actual[j] and wanted[i] ~= "..." do
    i, j = i + 1, j + 1
  end
  if wanted[i] ~= "..." then
    return not wanted[i] and not actual[j]
  end
  for rest = j, #actual + 1 do
    if matches_from(wanted, i + 1, actual, rest) then
      return true
    end
  end
  return false
end

local function matches(wanted, text)
  return matches_from(tidy(wanted), 1, tidy(transcript.lines(text)), 1)
end

local function check_excerpt(block, complain)
  local wanted = transcript.lines("...\n" .. table.concat(block.lines, "\n") .. "\n...")
  if not matches(wanted, transcript.read(block.notes.from)) then
    complain(block.line, "this is no excerpt of " .. block.notes.from)
  end
end

local function read_commands(block)
  local commands = {}
  for i, line in ipairs(block.lines) do
    local last = commands[#commands]
    local typed = last and last.text:find("^lodestate repl") and line:match("^%a*>>? (.*)")
    if line:find("^%$ ") then
      commands[#commands + 1] =
        { text = line:sub(3), line = block.line + i, input = "", output = {} }
    elseif typed then
      last.input = last.input .. typed .. "\n"
    elseif last then
      last.output[#last.output + 1] = line
    end
  end
  return commands
end

local function check_console(block, folder, complain)
  for _, command in ipairs(read_commands(block)) do
    if command.text:find("^lodestate ") then
      local printed = transcript.shell(
        ("cd %s && printf %%s %s | %s %s"):format(
          transcript.quote(folder or "."),
          transcript.quote(command.input),
          assert(os.getenv("LODESTATE"), "LODESTATE must name the command"),
          command.text:sub(#"lodestate " + 1)
        )
      )
      if not matches(command.output, printed) then
        complain(command.line, "the command prints:\n" .. printed)
      end
    end
  end
end

-- The script keeps the page's line numbers; each closing fence becomes a call of `block_ran`.
local function join_script(blocks)
  local lines = {}
  for index, block in ipairs(blocks) do
    local returns = ("\n" .. table.concat(block.lines, "\n")):find("\nreturn%f[%W]")
    while #lines < block.line - 1 do
      lines[#lines + 1] = ""
    end
    lines[#lines + 1] = returns and "do (function()" or ""
    for _, line in ipairs(block.lines) do
      lines[#lines + 1] = line
    end
    lines[#lines + 1] = ("%s block_ran(%d);"):format(returns and "end)() end" or "", index)
  end
  return table.concat(lines, "\n")
end

local function count_lines_within_blocks(text, blocks)
  return (
    text:gsub("example%.lua:(%d+)", function(number)
      for i = #blocks, 1, -1 do
        if blocks[i].line < tonumber(number) then
          return "example.lua:" .. tonumber(number) - blocks[i].line
        end
      end
    end)
  )
end

local function check_script(blocks, complain)
  local globals, take = transcript.environment()
  local finished = 0
  function globals.block_ran(index)
    local output, printed = blocks[index].output, count_lines_within_blocks(take(), blocks)
    if output and not matches(output.lines, printed) then
      complain(output.line, "the block above prints:\n" .. printed)
    end
    finished = index
  end
  local ok, failure = pcall(function()
    transcript.compile(join_script(blocks), "example.lua", globals)()
  end)
  if finished < #blocks then
    complain(blocks[finished + 1].line, ok and "the script returns here" or tostring(failure))
  end
end

local function save(block, path)
  local file = assert(io.open(path, "wb"))
  file:write(table.concat(block.lines, "\n"), "\n")
  file:close()
end

local function is_runnable(block)
  local notes = block.notes
  return block.language == "lua" and not notes.from and _VERSION >= "Lua " .. (notes.needs or "")
end

-- Returns a list of what is untrue on the page, each as "name:line: what".
function page.problems(name, text)
  local problems, script, folder = {}, {}, nil
  local function complain(line, what)
    problems[#problems + 1] = ("%s:%d: %s"):format(name, line, what)
  end
  for _, block in ipairs(read_blocks(text)) do
    if block.notes.from then
      check_excerpt(block, complain)
    end
    if block.notes.file then
      folder = folder or transcript.shell("mktemp -d"):match("[^\n]*")
      save(block, folder .. "/" .. block.notes.file)
    elseif block.language == "console" then
      check_console(block, folder, complain)
    elseif is_runnable(block) then
      script[#script + 1] = block
    end
  end
  check_script(script, complain)
  if folder then
    transcript.shell("rm -r " .. transcript.quote(folder))
  end
  return problems
end

return page
