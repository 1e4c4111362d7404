-- lodestate playtest FILE
local files = require "lodestate.cli.files"
local output = require "lodestate.cli.output"
local source = require "lodestate.cli.source"

local playtest = {}

local EPILOG = [[
The promises and inputs come from a table `playtest`, among the globals that the file's `populate`
returns. The exit status is 1 if there is a failure.

Examples:
   lodestate playtest mech
   lodestate playtest boss.lua --seconds 60 --page bug.html]]

---@param pattern string
---@param wanted string
---@return fun(word: string): number?, string?
local function number_like(pattern, wanted)
  return function(word)
    local number = tonumber(word:match(pattern) or "")
    if number and number > 0 and number < 1e15 then
      return number
    end
    return nil, ("expected %s above 0, not '%s'"):format(wanted, output.visible(word))
  end
end

---@param command table
function playtest.configure(command)
  local whole = number_like("^%d+$", "a whole number")
  command:summary("Search for input that breaks a machine.")
  command:description("Let a robot play a machine, and print the shortest input that breaks it.")
  command:epilog(EPILOG)
  command:argument("file", "A Lua script, a Gem file, or the name of an example.")
  command:option("--machine", "Which machine the promises are about."):argname("NAME")
  command:option("--games", "Play so many games."):argname("N"):convert(whole)
  command
    :option("--seconds", "Play for so long.")
    :argname("S")
    :convert(number_like(".*", "a number"))
  command:option("--seed", "Another seed plays other games."):argname("N"):convert(whole)
  command:flag("--frame-rates", "Also compare games at 30, 60 and 144 Hz.")
  command:flag("--saves", "Also compare games after a rewind, and after a save and a load.")
  command:flag("--json", "Write the report as JSON.")
  command:option("--page", "Write the first failure as an inspector's page."):argname("FILE")
  source.configure(command)
end

---@return (fun(status: table))? progress nil unless there is a terminal to show it
local function progress_line()
  local shown = -math.huge
  local function show(status)
    if os.clock() > shown + 0.1 then
      local games, found = output.count(status.games, "game"), #status.failures
      local percent = math.floor(status.done * 100)
      io.stderr:write(("\r%3d%%  %s, %s "):format(percent, games, output.count(found, "failure")))
      shown = os.clock()
    end
  end
  return require("lodestate.terminal").is_terminal(2) and show or nil
end

---@param value any
---@return string
local function to_json(value)
  local json = require "cjson"
  if type(value) ~= "table" then
    return json.encode(type(value) == "string" and output.utf8(value) or value)
  end
  local items, is_list = {}, value[1] ~= nil or not next(value)
  for index, key in ipairs(output.sorted_keys(value)) do
    items[index] = (is_list and "" or to_json(key) .. ":") .. to_json(value[key])
  end
  return (is_list and "[%s]" or "{%s}"):format(table.concat(items, ","))
end

---@param failure lodestate.PlaytestFailure
---@param title string
---@return string html
local function page_of(failure, title)
  local chunks = {}
  failure:record {
    write = function(_, text)
      chunks[#chunks + 1] = text
    end,
  }
  local trace = require("lodestate.cli.trace").new(title)
  trace:add(table.concat(chunks), true)
  return require("lodestate.cli.inspect.page").holding(trace, title)
end

---@param args table
---@return integer status
function playtest.run(args)
  if args.json or args.page then
    output.need("cjson", "lua-cjson", args.json and "--json" or "--page")
  end
  local opened = source.open_machines(args.file, args)
  if args.page and files.same(args.page, opened.path) then
    error(("--page would replace %s; choose another file"):format(opened.path), 0)
  end
  local machine, progress = source.choose(opened, args.machine), progress_line()
  local report, page
  source.aside(function()
    report = require("lodestate").playtest(machine, {
      setup = opened.populate,
      games = args.games,
      seconds = args.seconds,
      seed = args.seed,
      frame_rates = args.frame_rates,
      saves = args.saves,
      progress = progress,
    })
    page = args.page and report.failures[1] and page_of(report.failures[1], opened.path)
  end)
  io.stderr:write(progress and "\r\27[K" or "")
  if args.json then
    for _, failure in ipairs(report.failures) do
      rawset(failure, "script", failure:script())
      rawset(failure, "why", failure.why and failure.why.text)
    end
    output.write(to_json(report) .. "\n")
  else
    output.write(tostring(report):gsub("[^\n]+", output.visible) .. "\n")
  end
  if page then
    files.write(args.page, page)
    io.stderr:write("wrote ", output.visible(args.page), "\n")
  end
  return report.ok and 0 or 1
end

return playtest
