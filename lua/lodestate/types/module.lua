---@meta _
-- Types for the Lua language server. Nothing in this folder is ever run.
-- tools/reference.lua copies the descriptions into the manual's tables.

---@class lodestate
---A string such as `"0.1.0"`.
---@field version string
---Builds a machine.
---@field machine fun(definition: lodestate.Definition): lodestate.Machine
---Builds a machine from a Gem file, or from a directory of them.
---@field load fun(path: string, extra?: lodestate.Extra): lodestate.Machine
---Builds a machine from the text of a Gem file.
---@field parse fun(text: string, extra?: lodestate.Extra|integer): lodestate.Machine
---Makes an empty world. The one option is `on_error`.
---@field world fun(options?: lodestate.WorldOptions): lodestate.World
---Searches for input that breaks the machine. `game` comes from a failure's script.
---@field playtest fun(machine: lodestate.Machine, options?: lodestate.PlaytestOptions, game?: table): lodestate.PlaytestReport
---Declares a boolean parameter that clears itself.
---@field trigger fun(seconds?: lodestate.Amount): lodestate.Trigger
---Declares a trigger that no move uses up.
---@field cooldown fun(seconds: lodestate.Amount): lodestate.Trigger
---An `on` function returns this to leave the message to the next item or entry.
---@field pass userdata
---Sets the function through which files are read. `false` turns reading off.
---@field reader fun(read: lodestate.FileReader|false)
---Tells a tool of each machine and world that is made. It returns a function that stops this.
---@field observe fun(observers: lodestate.DefinitionObservers): stop: fun()
---Gives the name in the list that a misspelt name most likely means, or `nil`.
---@field suggest fun(name: string, names: string[]): string?
---Lists the codes that `allow` takes.
---@field warning_codes fun(): string[]

---Returns a file's text, a directory's names, nil if the path is missing, or false if it cannot be
---read.
---@alias lodestate.FileReader fun(path: string): string|string[]|false|nil

---@class lodestate.DefinitionObservers
---@field built? fun(machine: lodestate.Machine)
---It gets the errors and warnings, and the message that is about to be raised.
---@field refused? fun(findings: lodestate.Finding[], message: string)
---@field world? fun(world: lodestate.World)

---An immutable graph of states, shared by any number of agents and worlds.
---@class lodestate.Machine
local Machine = {}

---Its name.
---@return string
function Machine:name() end

---The graph, as new plain tables.
---@return lodestate.Description
function Machine:describe() end

---A list of likely mistakes, without those that `allow` names.
---@return lodestate.Finding[]
function Machine:check() end

---Where something was written, as far as that is known.
---@class lodestate.Place
---@field file? string
---@field line? integer

---@class lodestate.Finding: lodestate.Place
---@field level "error"|"warning"
---@field code string its kind, such as "unreachable"
---@field subject string the name that it is about, or ""
---@field message string
---@field column? integer in a Gem file
---@field via? string the includes and macros that led there, one a line

---@class lodestate.Description: lodestate.Place
---@field name string
---@field start string
---@field edge_count integer
---@field tags string[]
---@field rules lodestate.RuleDescription[] the any-state rules
---@field on table<string, lodestate.OnDescription>
---@field params table<string, number|boolean> the defaults
---@field subsets table<string, lodestate.SubsetDescription>
---@field requests table<string, lodestate.RequestDescription>
---@field states table<string, lodestate.StateDescription> nested ones too
---@field timing? "exact"
---@field known_tags? string[]
---@field triggers? table<string, lodestate.Amount> how many seconds each stays set
---@field cooldowns? table<string, lodestate.Amount> likewise
---@field speed? lodestate.Amount
---@field layers? lodestate.LayerDescription[] those that the machine itself lists
---@field renamed? table as it was written
---@field spawn_error? string why the machine can run only as a layer

---A state's name, true for a function, or a list of those and of tables.
---@alias lodestate.OnDescription string|true|(string|true|lodestate.OnItemDescription)[]

---@class lodestate.TransitionDescription: lodestate.Place
---@field offset? lodestate.Amount
---@field fade? lodestate.Amount
---@field action? true

---@class lodestate.OnItemDescription: lodestate.TransitionDescription
---@field to? string
---@field when? string|true the expression, or true for a function
---@field unless string[]
---@field priority integer
---@field force boolean

---@class lodestate.LayerDescription
---@field name string
---@field machine lodestate.Machine

---@class lodestate.StateDescription: lodestate.Place
---@field name string
---@field index integer its place in the machine's order, from 1
---@field parent? string
---@field start? string only a parent has one
---@field history boolean
---@field tags string[] with its ancestors'
---@field seconds lodestate.Amount 0 for none
---@field speed? lodestate.Amount
---@field fade? lodestate.Amount
---@field loop? true
---@field resume? true
---@field defer? string[]
---@field step? "wait"|"call"|"link" what it is in its parent's `steps`
---@field transit? string
---@field when? string|true the expression, or true for a function
---@field condition string[]
---@field split? string[]
---@field rules lodestate.RuleDescription[] its own
---@field on table<string, lodestate.OnDescription> its own
---@field edges lodestate.EdgeDescription[] a leaf's, earliest first
---@field final? true
---@field restartable? true
---@field priority? integer
---@field meta? any
---@field timeline? lodestate.CueDescription[] in the order in which they fire
---@field windows? lodestate.WindowDescription[]
---@field layers? lodestate.LayerDescription[] its own

---@class lodestate.CueDescription: lodestate.Place
---@field seconds lodestate.Amount

---@class lodestate.WindowDescription: lodestate.Place
---@field tag string
---@field from lodestate.Amount
---@field to? lodestate.Amount absent if the tag lasts until the state is left

---@class lodestate.EdgeDescription
---@field to string a leaf
---@field kind "to"|"transit"|"from"|"from_tagged"
---@field tag? string of `from_tagged`

---@class lodestate.RuleDescription: lodestate.TransitionDescription
---@field to string
---@field when? string|true the expression, or true for a function
---@field priority integer
---@field after lodestate.Amount 0 for none
---@field steady lodestate.Amount 0 for none
---@field at? lodestate.Amount
---@field weight? lodestate.Amount
---@field finished boolean
---@field restart boolean
---@field unless string[]

---@class lodestate.RequestDescription: lodestate.Place
---@field kind lodestate.RequestKind
---@field priority integer
---@field interrupt boolean
---@field resume boolean
---@field timeout number 0 for none
---@field duration integer 0 in all but a job
---@field exit? string
---@field twins table<string, string>

---@class lodestate.SubsetDescription
---@field states string[] the leaves that it allows, and their ancestors
