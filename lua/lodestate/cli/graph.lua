-- lodestate graph FILE
local cut = require "lodestate.cli.graph.cut"
local dot = require "lodestate.cli.graph.dot"
local files = require "lodestate.cli.files"
local layers = require "lodestate.cli.layers"
local mermaid = require "lodestate.cli.graph.mermaid"
local moves = require "lodestate.cli.graph.moves"
local output = require "lodestate.cli.output"
local picture = require "lodestate.cli.graph.picture"
local source = require "lodestate.cli.source"

local graph = {}

local CROWDED = 80 -- states

-- Mermaid's `maxEdges` and `maxTextSize`, which no diagram can raise.
local MERMAID_EDGES, MERMAID_BYTES = 500, 50000

local EPILOG = [[
Examples:
   lodestate graph guard --format mermaid
   lodestate graph soldier --around kneeling -o kneeling.svg]]

---@param word string
---@return integer?
---@return string? cause
local function count(word)
  if word:find("^0*[1-9]%d*$") and #word < 10 then
    return tonumber(word)
  end
  return nil, ("'%s' is not a whole number from 1 to 999999999"):format(word)
end

---@param command table
function graph.configure(command)
  command:summary("Draw a machine as DOT, Mermaid or SVG.")
  command:description("Draw a machine as DOT, Mermaid, or SVG through Graphviz.")
  command:epilog(EPILOG)
  command:argument("file", source.FILE_HELP)
  command
    :option("-f --format", "By default it follows the output's extension, or is dot.")
    :choices { "dot", "mermaid", "svg" }
  command:option("-o --output", "Write here, not to stdout."):argname("FILE")
  command:option("--around", "Only this state and its neighbours."):argname("STATE")
  command:option("--depth", "How many moves --around reaches.", "1", count):argname("N")
  command:option("--tag", "Only the states with this tag."):argname("NAME")
  command:option("--subset", "Only the states that this subset allows."):argname("NAME")
  command
    :option("--ticks", "Run for N ticks, and add the moves that handlers ask for.", nil, count)
    :argname("N")
  command:option("--machine", "Which machine, where a script makes several."):argname("NAME")
  source.configure(command)
end

---A handler's moves are in no definition, so they are found by watching.
---@param opened lodestate.cli.Source
---@param ticks integer
---@return table<any, table<string, table<string, integer>>> counts by machine, from and to
local function watch_changes(opened, ticks)
  local world, counts = require("lodestate").world(), {}
  world:observe {
    moved = function(event)
      if event.cause == "change" or event.cause == "message" then
        local moved = layers.handle_of(event):machine()
        counts[moved] = counts[moved] or {}
        local from = counts[moved][event.from] or {}
        counts[moved][event.from], from[event.to] = from, (from[event.to] or 0) + 1
      end
    end,
  }
  source.aside(function()
    local values = source.populate(opened, world)
    for _ = 1, ticks do
      source.tick(world, values)
    end
  end, true)
  return counts
end

---Lays out DOT with Graphviz.
---@param text string one graph or several
---@return string? svg nil if `dot` is missing or has failed
function graph.lay_out(text)
  local path = os.tmpname()
  files.write(path, text)
  local pipe = assert(io.popen(('dot -Tsvg < "%s"'):format(path)))
  local printed = pipe:read("*a")
  pipe:close()
  os.remove(path)
  return printed:find("</svg>%s*$") and printed or nil
end

---@param drawing lodestate.cli.Picture
---@return string
local function svg(drawing)
  return graph.lay_out(dot(drawing))
    or error(
      "SVG needs Graphviz, and its `dot` is missing or failed; install it, or use --format dot",
      0
    )
end

local WRITERS = { dot = dot, mermaid = mermaid, svg = svg }
local EXTENSIONS = { dot = "dot", gv = "dot", svg = "svg", mmd = "mermaid", mermaid = "mermaid" }

---An extension that names no format is refused: `x.png` would hold DOT, and `x.lua` be lost.
---@param args { format: string?, output: string? }
---@return string
local function format_of(args)
  local extension = (args.output or ""):lower():match("%.(%w+)$")
  local format = args.format or EXTENSIONS[extension or "dot"]
  local refusal = "no format has the extension .%s; use .svg, .dot or .mmd, or give --format"
  return format or error(refusal:format(extension), 0)
end

---@param drawing lodestate.cli.Picture
---@param args table
---@param mermaid_text string?
local function advise(drawing, args, mermaid_text)
  local advice
  local too_large = "Mermaid refuses more than %d %s, and this has %d; "
    .. "try --around, --tag, --subset or --format svg"
  if mermaid_text and #drawing.lines > MERMAID_EDGES then
    advice = too_large:format(MERMAID_EDGES, "edges", #drawing.lines)
  elseif mermaid_text and #mermaid_text > MERMAID_BYTES then
    advice = too_large:format(MERMAID_BYTES, "characters", #mermaid_text)
  elseif drawing.state_count > CROWDED and not (args.around or args.tag or args.subset) then
    advice = drawing.state_count
      .. " states make a crowded picture; try --around, --tag or --subset"
  elseif drawing.is_bare and not args.ticks then
    advice = "the definition holds no edges; --ticks N adds the moves that its handlers ask for"
  end
  if advice then
    output.diagnose { level = "warning", message = advice }
  end
end

---Draws a machine with its layers. A layer that several states list is drawn in the first of them.
---@param machine lodestate.Machine
---@param cuts { around: string?, depth: integer?, tag: string?, subset: string? }
---@param changes table by machine
---@param prefix string of the boxes' ids
---@return lodestate.cli.Picture
function graph.draw(machine, cuts, changes, prefix)
  local description = layers.describe(machine)
  local arrows = moves.arrows(description, changes[machine] or {})
  if cuts.around then
    moves.add_twins(arrows, description, cuts.around)
  end
  local drawing = picture.compose(description, cut.apply(description, arrows, cuts), prefix)
  drawing.is_bare = #arrows == 0 and drawing.state_count > 1
  local first_holders, layer_count = {}, 0
  local function add_layers(holder, box)
    for _, layer in ipairs(holder.layers or {}) do
      layer_count = layer_count + 1
      first_holders[layer.machine] = first_holders[layer.machine] or {}
      local id, first =
        ("%sl%d"):format(prefix, layer_count), first_holders[layer.machine][layer.name]
      local inner = not first and graph.draw(layer.machine, {}, changes, id .. "_") or nil
      picture.add_layer(
        drawing,
        box,
        { id = id, name = layer.name, note = first and "as in " .. first },
        inner
      )
      first_holders[layer.machine][layer.name] = first or holder.name
    end
  end
  add_layers((cuts.around or cuts.tag or cuts.subset) and {} or description)
  for _, state in ipairs(moves.states(description)) do
    add_layers(drawing.of_state[state.name] and state or {}, drawing.of_state[state.name])
  end
  return drawing
end

---@param args table
---@return integer status
function graph.run(args)
  local opened = source.open_machines(args.file, args)
  if args.output and files.same(args.output, opened.path) then
    error(("the picture would replace %s; choose another with -o"):format(args.output), 0)
  end
  local format = format_of(args)
  local machine = source.choose(opened, args.machine)
  cut.verify(layers.describe(machine), args)
  local changes = args.ticks and watch_changes(opened, args.ticks) or {}
  local drawing = graph.draw(machine, args, changes, "")
  local text = WRITERS[format](drawing)
  if args.output then
    files.write(args.output, text)
  else
    output.write(text)
  end
  advise(drawing, args, format == "mermaid" and text or nil)
  return 0
end

return graph
