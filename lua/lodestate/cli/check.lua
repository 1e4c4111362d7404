-- lodestate check FILE...
local failures = require "lodestate.cli.failures"
local layers = require "lodestate.cli.layers"
local output = require "lodestate.cli.output"
local source = require "lodestate.cli.source"

local check = {}

local SCREENFUL = 12 -- findings, which are seldom short enough for one line each
local FIELDS = { "file", "line", "column", "level", "code", "subject", "message", "via" }

---@param word string
---@return string?
---@return string? cause
local function warning_name(word)
  local code, codes = word:match("^[^:]*"), require("lodestate").warning_codes()
  for _, known in ipairs(codes) do
    if known == code then
      return word
    end
  end
  local hint = output.suggestion(code, codes)
  hint = hint ~= "" and hint or " (give the name in brackets that ends the warning)"
  return nil, ('no warning has the code "%s"%s'):format(output.visible(code), hint)
end

---@param command table
function check.configure(command)
  command:summary("Find errors and likely mistakes in machines.")
  command:description(
    "Find errors and likely mistakes. Each warning ends with the name that silences it, "
      .. "here or in the definition's `allow`."
  )
  command:epilog("Example:\n   lodestate check --strict --allow dead-end:dead guard.lua human.ext")
  command:argument("file", source.FILE_HELP):args("+")
  command:flag("--all", "List every warning, with the includes and macros that led to it.")
  command:flag("--strict", "As --all, and fail on warnings too.")
  command:flag("--json", "Write the findings to stdout as one JSON array.")
  command
    :option("--allow", "Silence CODE or CODE:SUBJECT; may be repeated.")
    :argname("NAME")
    :convert(warning_name)
    :count("*")
  source.configure(command)
end

---@param finding lodestate.cli.Diagnostic
---@return string?
local function name_of(finding)
  local subject = finding.subject or ""
  return finding.code and finding.code .. (subject ~= "" and ":" .. subject or "")
end

---@param finding lodestate.cli.Diagnostic
---@param allowed string[]
---@return boolean
local function is_silenced(finding, allowed)
  for _, name in ipairs(allowed) do
    if finding.level ~= "error" and (name == finding.code or name == name_of(finding)) then
      return true
    end
  end
  return false
end

---@param name string
---@param args table
---@return lodestate.cli.Diagnostic[] findings
---@return integer? states nil if the file does not load
local function examine(name, args)
  local ok, opened = pcall(source.open_machines, name, args)
  local findings, states, seen = {}, 0, {}
  local function add(list)
    for _, finding in ipairs(list) do
      finding.file = finding.file or ok and opened.path or name
      -- A function that makes several machines has the same mistake in each.
      local key = table.concat({ finding.file, finding.line or 0, finding.message }, "\n")
      if (seen[key] or list) == list and not is_silenced(finding, args.allow) then
        findings[#findings + 1], seen[key] = finding, list
      end
    end
  end
  if not ok then
    add(failures.diagnostics(opened))
    return findings
  end
  local run_as_layers = layers.machines_below(opened.machines)
  for _, machine in ipairs(opened.machines) do
    -- A layer is checked with the machine that runs it, which settles its dotted names.
    add(run_as_layers[machine] and {} or (opened.check or machine.check)(machine))
    for _, state in pairs(layers.describe(machine).states) do
      states = states + (state.step and 0 or 1) -- as many as the user wrote
    end
  end
  return findings, states
end

---Field by field, since cjson writes a table's keys in no fixed order.
---@param finding lodestate.cli.Diagnostic
---@return string
local function to_json(finding)
  local encode, members = require("cjson").encode, {}
  for _, field in ipairs(FIELDS) do
    local value = finding[field]
    if value and value ~= "" and value ~= 0 then
      value = type(value) == "string" and output.utf8(value) or value
      members[#members + 1] = ('"%s":%s'):format(field, encode(value))
    end
  end
  return "\n{" .. table.concat(members, ",") .. "}"
end

---Where the warnings would overflow a screen, a kind that has many is shown by its first.
---@param findings lodestate.cli.Diagnostic[]
---@return table<lodestate.cli.Diagnostic, string[]|false> the others' subjects; false for those
local function fold(findings)
  local kinds, folds = {}, {}
  for _, finding in ipairs(#findings > SCREENFUL and findings or {}) do
    if finding.level ~= "error" then
      local kind = assert(finding.code)
      kinds[kind] = kinds[kind] or {}
      table.insert(kinds[kind], finding)
    end
  end
  for _, kind in pairs(kinds) do
    local subjects = {}
    for index, finding in ipairs(#kind > 2 and kind or {}) do
      subjects[#subjects + 1] = index > 1 and finding.subject or nil
      folds[finding] = index == 1 and subjects
    end
  end
  return folds
end

---@param subjects string[]
---@return string
local function fold_words(subjects)
  local shown = table.concat(subjects, ", ", 1, math.min(#subjects, 3))
  local rest = #subjects > 3 and ", ..." or ""
  return ("and %d more like it, which --all lists: %s%s"):format(#subjects, shown, rest)
end

---@param finding lodestate.cli.Diagnostic
---@param others string[]? the subjects of those folded into it
---@param in_full boolean?
local function warn(finding, others, in_full)
  local silencer = " [" .. output.visible(name_of(finding) or "") .. "]"
  finding.via = others and output.visible(fold_words(others)) or in_full and finding.via or nil
  output.diagnose(finding, output.paint(io.stderr, "faint", silencer))
end

---@param name string
---@param findings lodestate.cli.Diagnostic[]
---@param states integer?
---@param in_full boolean?
local function report(name, findings, states, in_full)
  local counts, folds = { error = 0, warning = 0 }, in_full and {} or fold(findings)
  for _, finding in ipairs(findings) do
    counts[finding.level] = counts[finding.level] + 1
    if finding.level == "error" then
      output.diagnose(finding)
    elseif folds[finding] ~= false then
      warn(finding, folds[finding] or nil, in_full)
    end
  end
  local parts = { states and output.count(states, "state") }
  for _, level in ipairs { "error", "warning" } do
    parts[#parts + 1] = counts[level] > 0 and output.count(counts[level], level) or nil
  end
  parts[#parts + 1] = #findings == 0 and "no findings" or nil
  print(output.visible(name) .. ": " .. table.concat(parts, ", "))
end

---@param args table
---@return integer status
function check.run(args)
  if args.json then
    output.need("cjson", "lua-cjson", "--json")
  end
  local failed, objects = false, {}
  for _, name in ipairs(args.file) do
    local findings, states = examine(name, args)
    for _, finding in ipairs(findings) do
      failed = failed or args.strict and finding.level == "warning" or finding.level == "error"
      objects[#objects + 1] = args.json and to_json(finding) or nil
    end
    if not args.json then
      report(name, findings, states, args.all or args.strict)
    end
  end
  if args.json then
    print("[" .. table.concat(objects, ",") .. (objects[1] and "\n]" or "]"))
  end
  return failed and 1 or 0
end

return check
