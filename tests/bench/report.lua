-- Prints tables as Markdown, each under a marker with its name. `./dev bench --write` puts a
-- table under the same marker in the manual.
local report = {}

function report.whole(number)
  local digits = ("%.0f"):format(number):reverse():gsub("%d%d%d", "%0,"):reverse()
  return (digits:gsub("^,", ""))
end

-- Gives about as many digits as a timing can bear.
function report.figure(number)
  if number >= 20 then
    return report.whole(number)
  end
  return (number >= 2 and "%.1f" or number >= 0.1 and "%.2f" or "%.3f"):format(number)
end

function report.format(name, headings, rows)
  local lines = { ("<!-- bench: %s -->"):format(name) }
  local function add(cells)
    lines[#lines + 1] = "| " .. table.concat(cells, " | ") .. " |"
  end
  add(headings)
  lines[#lines + 1] = ("|---"):rep(#headings) .. "|"
  for _, row in ipairs(rows) do
    add(row)
  end
  return table.concat(lines, "\n") .. "\n\n"
end

function report.table(name, headings, rows)
  io.write(report.format(name, headings, rows))
end

-- A table ends at a blank line.
local MARKED_TABLE = "(<!%-%- bench: (%S+) %-%->\n|.-|\n\n)"

-- Returns the page, with each marked table replaced by the one of that name in `output`.
function report.paste(page, output)
  local tables = {}
  for text, name in (output .. "\n"):gmatch(MARKED_TABLE) do
    tables[name] = text
  end
  return (page:gsub(MARKED_TABLE, function(_, name)
    return tables[name]
  end))
end

return report
