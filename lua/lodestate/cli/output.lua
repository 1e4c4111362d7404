-- What the commands share in writing: diagnostics, colour, and names made safe for a terminal.
local failures = require "lodestate.cli.failures"

local output = {}

local COLOURS = { error = "1;31", warning = "1;35", name = "1;36", faint = "2", text = "32" }

---@param stream file*
---@param style "error"|"warning"|"name"|"faint"|"text"
---@param text string
---@return string text coloured if the stream is a terminal that wants it
function output.paint(stream, style, text)
  local refused = (os.getenv("NO_COLOR") or "") ~= "" or os.getenv("TERM") == "dumb"
  if refused or not require("lodestate.terminal").is_terminal(stream == io.stderr and 2 or 1) then
    return text
  end
  return "\27[" .. COLOURS[style] .. "m" .. text .. "\27[0m"
end

local SEQUENCES = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^[\225-\236\238][\128-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^\239[\128-\190][\128-\191]",
  "^\239\191[\128-\189]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

---@param byte string
---@return string
local function escape(byte)
  return ESCAPES[byte] or ("\\%03d"):format(byte:byte())
end

---Spells out each byte that is no UTF-8, as a name from an old Gem file may hold.
---@param text string
---@return string
function output.utf8(text)
  return (
    text:gsub("[\128-\255][\128-\191]*", function(bytes)
      local valid = ""
      for _, sequence in ipairs(SEQUENCES) do
        valid = bytes:match(sequence) or valid
      end
      return valid .. bytes:sub(#valid + 1):gsub(".", escape)
    end)
  )
end

---Spells out control characters too, so that a name stays on its line and drives no terminal.
---@param text string
---@return string
function output.visible(text)
  return (
    output.utf8(text):gsub("[%z\1-\31\127]", escape):gsub("\194[\128-\159]", function(control)
      return (control:gsub(".", escape))
    end)
  )
end

---@param count integer
---@param noun string
---@return string such as "1 state" or "2 states"
function output.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param map table<string, any>?
---@return string[]
function output.sorted_keys(map)
  local keys = {}
  for key in pairs(map or {}) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param name string
---@param names string[]
---@return string such as ` (did you mean "chase"?)`, or ""
function output.suggestion(name, names)
  local nearest = require("lodestate").suggest(name, names)
  return nearest and (' (did you mean "%s"?)'):format(output.visible(nearest)) or ""
end

---Raises an error for a name from the command line that the machine lacks.
---@param what string such as "state"
---@param name string?
---@param known table<string, any>
function output.require_known(what, name, known)
  if name and not known[name] then
    local hint = output.suggestion(name, output.sorted_keys(known))
    error(('unknown %s "%s"%s'):format(what, output.visible(name), hint), 0)
  end
end

---Writes a command's result to stdout. Raises an error if that fails, as on a full disk.
---@param text string
function output.write(text)
  local written, cause = io.stdout:write(text)
  if not written then
    error("cannot write the output: " .. cause, 0)
  end
end

---@param rows string[][]
function output.print_columns(rows)
  local widths = {}
  local function width(text)
    return #text:gsub("[\128-\191]", "")
  end
  for _, row in ipairs(rows) do
    for column, text in ipairs(row) do
      row[column] = output.visible(text)
      widths[column] = math.max(widths[column] or 0, width(row[column]))
    end
  end
  for _, row in ipairs(rows) do
    local line = ""
    for column, text in ipairs(row) do
      local gap = widths[column] > 0 and widths[column] - width(text) + 2 or 0
      line = line .. text .. (" "):rep(gap)
    end
    print((line:gsub(" +$", "")))
  end
end

---@class lodestate.cli.Diagnostic
---@field level "error"|"warning"
---@field message string
---@field code string?
---@field subject string?
---@field file string?
---@field line integer?
---@field column integer?
---@field via string? the includes and macros that led there, one a line

---@param diagnostic lodestate.cli.Diagnostic
---@return string
local function place_of(diagnostic)
  local place = output.visible(diagnostic.file or "lodestate")
  for _, number in ipairs { diagnostic.line, diagnostic.column } do
    place = number > 0 and ("%s:%d"):format(place, number) or place
  end
  return place
end

---Writes `file:line:column: level: text` to stderr.
---@param diagnostic lodestate.cli.Diagnostic
---@param suffix string? put at the end of the first line
function output.diagnose(diagnostic, suffix)
  io.stdout:flush()
  local level = output.paint(io.stderr, diagnostic.level, diagnostic.level .. ":")
  local text = output.visible(diagnostic.message) .. (suffix or "")
  io.stderr:write(place_of(diagnostic), ": ", level, " ", text, "\n")
  for line in (diagnostic.via or ""):gmatch("[^\n]+") do
    io.stderr:write("  ", output.visible((line:gsub("^%s+", ""))), "\n")
  end
end

---Reports whatever was raised.
---@param failure any
function output.failure(failure)
  for _, diagnostic in ipairs(failures.diagnostics(failure)) do
    if diagnostic.level == "error" then
      output.diagnose(diagnostic)
    end
  end
end

---Raises an error that says how to install a library, which only some commands need.
---@param module string
---@param rock string
---@param user string the command or option that needs it
function output.need(module, rock, user)
  if not pcall(require, module) then
    error(("%s needs %s: install it with `luarocks install %s`"):format(user, rock, rock), 0)
  end
end

return output
