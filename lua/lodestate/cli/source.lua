-- A FILE of the commands: a Lua script that makes machines, a Gem file, a Unity controller, or an
-- example's name.
local layers = require "lodestate.cli.layers"
local output = require "lodestate.cli.output"
local script = require "lodestate.cli.script"
local unity = require "lodestate.cli.unity"

local source = {}

source.DT = 1 / 60 -- the length of a tick, unless the script gives `dt`
source.FILE_HELP = "A Lua script that returns a machine, a Gem file, a .controller, or an example."

---@class lodestate.cli.Source
---@field path string
---@field machines any[] the one that the script returns comes first
---@field populate (fun(world: any): table?)?
---@field world any? the last that the script made for itself
---@field check (fun(machine: any): lodestate.cli.Diagnostic[])? to call in place of `machine:check`

---Adds the options that Gem files and Unity controllers need.
---@param command table
function source.configure(command)
  local root = command:option("--root", "The resource root of a Gem file, or a Unity project.")
  local overlay = command:option(
    "--overlay",
    "A mod's folder, whose files replace the root's; may be repeated, and the last one wins."
  )
  local mod = command:option("--mod", "A name that (mod ...) tests for; may be repeated.")
  root:argname("DIR"):action(function(args, _, folder)
    if args.root then
      command:error(("--root is given twice; for a mod's files, use --overlay %s"):format(folder))
    end
    args.root = folder
  end)
  command:group(
    "Gem files and Unity controllers",
    root,
    overlay:argname("DIR"):count("*"),
    mod:argname("NAME"):count("*"),
    command:option("--fsm", "Which fsm block, where there are several."):argname("NAME"),
    command:option("--lengths", "The lengths of a controller's clips."):argname("FILE")
  )
end

---A mod may well have a folder of its own name, so this is a warning and no error.
---@param args { mod: string[]?, overlay: string[] }
local function warn_of_mod_folders(args)
  for _, name in ipairs(not args.overlay[1] and args.mod or {}) do
    if script.kind_of(name) == "directory" then
      local text = "--mod takes a name for (mod ...), and reads no folder; use --overlay %s"
      output.diagnose { level = "warning", message = text:format(name) }
    end
  end
end

---`check` lists this with its other findings. Any other command would show the base game silently.
---@param machine lodestate.Machine
local function warn_of_unused_overlays(machine)
  for _, finding in ipairs(machine:check()) do
    if finding.code == "unused-overlay" then
      output.diagnose { level = "warning", file = finding.file, message = finding.message }
    end
  end
end

---@param path string
---@return string head the file's first bytes, without a byte-order mark
local function head_of(path)
  local file = io.open(path, "rb")
  local head = file and file:read(8) or ""
  if file then
    file:close()
  end
  return (head:gsub("^\239\187\191", ""))
end

---Runs the user's code with its printing sent to stderr, away from the command's result.
---@param action fun()
---@param is_muted boolean? `print` says nothing at all
function source.aside(action, is_muted)
  local print, stream = print, io.output()
  io.output(io.stderr)
  rawset(_G, "print", is_muted and function() end or function(...)
    for index = 1, select("#", ...) do
      io.stderr:write(index > 1 and "\t" or "", tostring((select(index, ...))))
    end
    io.stderr:write("\n")
  end)
  local ok, failure = script.call(action)
  rawset(_G, "print", print)
  io.output(stream)
  if not ok then
    error(failure, 0)
  end
end

---Notes the machines and worlds that are made until the returned function is called.
---@param made lodestate.cli.Source
---@return fun() stop
local function collect(made)
  return require("lodestate").observe {
    built = function(machine)
      table.insert(made.machines, machine)
    end,
    world = function(world)
      made.world = world
    end,
  }
end

---Forgets the modules that a script required, so that loading it again reads them again.
---@return fun() forget
local function note_modules()
  local known = {}
  for name in pairs(package.loaded) do
    known[name] = true
  end
  return function()
    for name in pairs(package.loaded) do
      if not known[name] and not tostring(name):find("^lodestate%f[%W]") then
        package.loaded[name] = nil
      end
    end
  end
end

---A layer is made before the machine that runs it, but that machine is the one to show first.
---@param machines lodestate.Machine[]
local function put_layers_last(machines)
  local run_as_layers, ranks = layers.machines_below(machines[2] and machines or {}), {}
  for index, machine in ipairs(machines) do
    ranks[machine] = run_as_layers[machine] and #machines + index or index
  end
  table.sort(machines, function(a, b)
    return ranks[a] < ranks[b]
  end)
end

---@param path string
---@return lodestate.cli.Source
local function open_script(path)
  local chunk, made = script.load(path), { path = path, machines = {} }
  local stop, forget = collect(made), note_modules()
  rawset(_G, "arg", nil)
  local ok, result, populate = xpcall(chunk, script.traceback)
  stop()
  forget()
  if not ok then
    error(result, 0)
  end
  put_layers_last(made.machines)
  for index, machine in ipairs(made.machines) do
    if rawequal(machine, result) then
      table.insert(made.machines, 1, table.remove(made.machines, index))
      made.populate = type(populate) == "function" and populate or nil
    end
  end
  return made
end

---@param path string
---@param args table
---@return lodestate.cli.Source
local function open_controller(path, args)
  local import, losses = unity.import(path, args), 0
  local machine = unity.build(import)
  for _, note in ipairs(import.notes) do
    losses = losses + (note.is_dead and args.command == "check" and 0 or 1)
  end
  if losses > 0 then
    local text = "`lodestate import` lists %s that this machine lacks or guesses"
    output.diagnose {
      level = "warning",
      file = path,
      message = text:format(output.count(losses, "thing")),
    }
  end
  local made = { path = path, machines = { machine } }
  for index, layer in ipairs(layers.describe(machine).layers or {}) do
    made.machines[index + 1] = layer.machine
  end
  function made.check()
    return unity.check(import, machine)
  end
  return made
end

---@param name string
---@param args { command: string, root: string?, overlay: string[], mod: string[]?, fsm: string? }
---@return lodestate.cli.Source
function source.open(name, args)
  local path = script.locate(name)
  local head = head_of(path)
  if unity.is_asset(path, head) then
    return open_controller(path, args)
  elseif path:lower():find("%.lua$") or head:find("^#!") then
    if args.overlay[1] then
      local text = "--overlay does nothing for a Lua script; give `overlays` to its lode.load"
      output.diagnose { level = "warning", file = path, message = text }
    end
    return open_script(path)
  end
  warn_of_mod_folders(args)
  local extra = { root = args.root, overlays = args.overlay, mods = args.mod, fsm = args.fsm }
  local machine = require("lodestate").load(path, extra)
  if args.overlay[1] and args.command ~= "check" then
    warn_of_unused_overlays(machine)
  end
  return { path = path, machines = { machine } }
end

---As `open`, for a command that needs a machine and keeps stdout for its result.
---@param name string
---@param args table
---@return lodestate.cli.Source
function source.open_machines(name, args)
  local opened
  source.aside(function()
    opened = source.open(name, args)
  end)
  if #opened.machines == 0 then
    error(opened.path .. " makes no machine; end it with `return lode.machine { ... }`", 0)
  end
  return opened
end

---@param opened lodestate.cli.Source
---@param name string?
---@return any machine
function source.choose(opened, name)
  local names = {}
  for index, machine in ipairs(opened.machines) do
    if not name or machine:name() == name then
      return machine
    end
    names[index] = output.visible(machine:name())
  end
  error(("unknown machine %q; %s has %s"):format(name, opened.path, table.concat(names, ", ")), 0)
end

---Spawns the script's agents, or one of its machine.
---@param opened lodestate.cli.Source
---@param world any
---@return table<string, any> values named for the prompt
function source.populate(opened, world)
  local values = opened.populate and opened.populate(world)
  if not opened.populate and opened.machines[1] and #world:agents() == 0 then
    world:spawn(opened.machines[1], {})
  end
  return type(values) == "table" and values or {}
end

---One tick, after the game's part of it.
---@param world any
---@param values { step: function?, dt: number? }
function source.tick(world, values)
  if type(values.step) == "function" then
    values.step()
  end
  world:tick(values.dt or source.DT)
end

return source
