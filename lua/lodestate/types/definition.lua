---@meta _

---A list of names. One name stands for a list of one.
---@alias lodestate.Names string|string[]

---A number, or an expression over the number parameters.
---@alias lodestate.Amount number|string

---A result other than nil replaces the move's data.
---@alias lodestate.Action fun(owner: any, agent: lodestate.Agent, data: any): any

---It may return a state's name, and data for that state's `enter`.
---@alias lodestate.Update fun(owner: any, agent: lodestate.Agent, dt: number): string|false?, any
---It may return a state's name and data. Under `agent:call`, any arguments and results.
---@alias lodestate.On fun(owner: any, agent: lodestate.Agent, data: any, ...: any): ...: any
---@alias lodestate.Ended fun(owner: any, agent: lodestate.Agent, request: string, how: lodestate.Ending, data: any)
---@alias lodestate.Test fun(owner: any, agent: lodestate.Agent): any

---It may return a state's name, and data for that state's `enter`.
---@alias lodestate.CueHandler fun(owner: any, agent: lodestate.Agent): string|false|nil, any
---A place on the state's playhead in seconds, and what to call there.
---@alias lodestate.Cue { [1]: lodestate.Amount, [2]: lodestate.CueHandler }
---From the first time up to but not including the second; without that, until the state is left.
---@alias lodestate.Window { [1]: lodestate.Amount, [2]: lodestate.Amount? }
---A machine, or a table with a machine and the name that the layer is to have.
---@alias lodestate.Layer lodestate.Machine|{ [1]: lodestate.Machine, name: string? }
---@alias lodestate.OnItem string|lodestate.On|lodestate.OnTable
---A state's name, a handler, a table, or a list of these that are tried in order.
---@alias lodestate.OnEntry lodestate.OnItem|lodestate.OnItem[]

---@alias lodestate.Timing
---| "tick" # `update` runs once a tick
---| "exact" # `update` runs at every stop, for movement that must cover an exact distance

---@alias lodestate.RequestKind
---| "switch" # called once; ends when reached
---| "action" # called every tick; ends when reached, or at its first missed tick
---| "job" # called every tick; holds its tag until `duration` ticks are missed
---| "state" # called once; holds its tag until overridden

---@alias lodestate.Ending "done"|"expired"|"overridden"|"cancelled"

---A map, in the bytewise order of its names, or a list of states that each have a `name`.
---@alias lodestate.States table<string, lodestate.State>|lodestate.State[]

---What a Lua definition and the additions to a Gem file have in common.
---@class lodestate.Parts
---@field name? string # What messages and saves call the machine.
---@field params? table<string, number|boolean|lodestate.Trigger> # A map of defaults: numbers, booleans, triggers and cooldowns.
---@field rules? lodestate.Rule[] # Rules that apply in any state.
---@field requests? table<string, lodestate.Request> # A map by name. Each aims at the tag of that name.
---@field subsets? table<string, lodestate.Subset> # A map by name.
---@field on? table<string, lodestate.OnEntry> # Entries for the messages that no active state takes.
---@field update? lodestate.Update # Runs before the states' own.
---@field moved? fun(owner: any, agent: lodestate.Agent, from: string, to: string) # Runs after each move.
---@field ended? lodestate.Ended # Runs when a request ends. `how` is `"done"`, `"expired"`, `"overridden"` or `"cancelled"`.
---@field allow? lodestate.Names # Findings that `check` leaves out, as `"code"` or `"code:subject"`.
---@field timing? lodestate.Timing # `"tick"` (the default), or `"exact"` to run `update` at every stop.
---@field known_tags? lodestate.Names # Tags that you may ask for, although no state has them.
---@field layers? lodestate.Layer[] # Machines that run beside every state.
---@field renamed? lodestate.Renamed # Old names, for restores and reloads.
---@field speed? lodestate.Amount # The rate of all its states' playheads.

---@class (exact) lodestate.Definition: lodestate.Parts
---@field start string # The state that agents begin in.
---@field states lodestate.States # A map by name, or a list of states that each have a `name`.

---What to add to a Gem file, and how to read it.
---@class (exact) lodestate.Extra: lodestate.Parts
---@field start? string # It replaces the start of the file.
---@field states? lodestate.States # Additions to the file's states, and parents for them.
---@field root? string # Nothing outside this folder is read. By default it is the file's, or else the current one.
---@field overlays? lodestate.Names # Folders of mods, whose files replace the root's.
---@field mods? lodestate.Names # The names that `(mod ...)` tests.
---@field fsm? string # Which machine to take, where there are several.

---@class (exact) lodestate.State
---@field name? string # Its name, in a list of states.
---@field enter? fun(owner: any, agent: lodestate.Agent, data: any) # Runs on entry. To move on from here, call `agent:change`.
---@field update? lodestate.Update # Runs once a tick.
---@field exit? fun(owner: any, agent: lodestate.Agent, next: string?) # Runs on leaving. `next` is `nil` when the agent is removed.
---@field run? fun(owner: any, agent: lodestate.Agent): string|false|nil, any # A coroutine, which is closed when the state is left.
---@field on? table<string, lodestate.OnEntry> # An entry for each message.
---@field rules? lodestate.Rule[] # A list of rules.
---@field tags? lodestate.Names # Labels for `has`, `unless` and requests.
---@field to? lodestate.Names # States that routes may take from here.
---@field from? lodestate.Names # States from which routes may come here.
---@field from_tagged? lodestate.Names # The same, for every other state with one of these tags.
---@field seconds? lodestate.Amount # How long it takes to finish.
---@field transit? string # The state that follows once it has finished.
---@field condition? lodestate.Names # It can be entered only while one of these requests is active.
---@field when? string|lodestate.Test # It can be entered only while this expression or function is true.
---@field split? lodestate.Names # An animation for each body part, for `agent:split()`.
---@field states? lodestate.States # Its children.
---@field start? string # The child that it begins in.
---@field history? boolean # `true` makes a parent go back to its last leaf.
---@field final? boolean # `true` makes it the end of the machine, or of its parent.
---@field restartable? boolean # `true` lets its `run` begin again, so that it can be saved.
---@field priority? integer # A whole number from 1 up. It makes the state easy to enter and hard to leave.
---@field timeline? lodestate.Cue[] # A list of cues, each `{ seconds, function(owner, agent) }`.
---@field windows? table<string, lodestate.Window|lodestate.Window[]> # A map from tags to `{ from, to }`, or to a list of such pairs.
---@field layers? lodestate.Layer[] # Machines that run while it is active.
---@field meta? any # Any value of yours, for `agent:meta()`.
---@field speed? lodestate.Amount # The rate of its playhead, and of those below it.
---@field loop? boolean # `true` repeats its `seconds`, cues and windows.
---@field fade? lodestate.Amount # The default fade for moves to it.
---@field resume? boolean # `true` makes a move to it go on where it was left.
---@field defer? lodestate.Names # Messages that it keeps for later.
---@field steps? lodestate.Step[] # A list of waits and of `function(owner, agent, data, round)`. `data` is that of the message just awaited.

---It gets the data of the message just awaited, and may return a state's name and data.
---@alias lodestate.StepFunction
---| fun(owner: any, agent: lodestate.Agent, data: any, round: integer?): string|false|nil, any
---@alias lodestate.Step lodestate.StepFunction|lodestate.Wait

---One of the three waits, or with `times` a list of steps.
---@class (exact) lodestate.Wait
---@field wait? lodestate.Amount # Waits for that many seconds.
---@field wait_for? string # Waits for that message.
---@field wait_until? string|lodestate.Test # Waits until this expression or function is true.
---@field times? lodestate.Amount # How often the wait, or the list in this table, is repeated.
---@field name? string # What saves call the wait.
---@field [integer] lodestate.Step

---What a rule or a table of an `on` entry can add to its move.
---@class lodestate.Effects
---@field offset? lodestate.Amount # The fraction of its `seconds` at which the new leaf starts.
---@field fade? lodestate.Amount # For how long `agent:fading()` gives the old leaf.
---@field action? lodestate.Action # Runs between `exit` and `enter`. A result other than `nil` replaces the move's data.

---It takes the message only if it could move the agent at that moment.
---@class (exact) lodestate.OnTable: lodestate.Effects
---@field to? string # The target. Without it, the table takes the message and does nothing.
---@field when? string|fun(owner: any, agent: lodestate.Agent, data: any): any # An expression, or a function of `(owner, agent, data)`.
---@field unless? lodestate.Names # Tags in which it does not take the message.
---@field priority? integer # A whole number, 0 by default.
---@field force? boolean # `true` lets it leave a state that is final or has a priority.

---Each map gives the present name for an old one.
---@class (exact) lodestate.Renamed
---@field machine? lodestate.Names what the machine was called
---@field states? table<string, string>
---@field params? table<string, string>
---@field requests? table<string, string>
---@field subsets? table<string, string>
---@field layers? table<string, string>
---@field messages? table<string, string>

---@class (exact) lodestate.Rule: lodestate.Effects
---@field to string # The target. It is required.
---@field when? string|lodestate.Test # An expression, or a function of `(owner, agent)`.
---@field priority? integer # A whole number, 0 by default.
---@field after? lodestate.Amount # How long the rule's state must have been active.
---@field steady? lodestate.Amount # How long `when` must have been true.
---@field finished? boolean # `true` waits for the state to finish.
---@field restart? boolean # `true` lets it enter a target that is already active.
---@field unless? lodestate.Names # Tags in which it is off.
---@field at? lodestate.Amount # The fraction of the leaf's `seconds` that it waits for.
---@field weight? lodestate.Amount # Its share in a draw among the weighted rules of its list.

---@class (exact) lodestate.Request
---@field kind? lodestate.RequestKind # `"switch"` (the default), `"action"`, `"job"` or `"state"`.
---@field priority? integer # A whole number, 0 by default.
---@field interrupt? boolean # `true` moves without waiting for the state to finish.
---@field timeout? number # The seconds after which a switch gives up.
---@field duration? integer # The missed ticks that end a job, 1 by default.
---@field exit? string # The request, tag or state that follows a job.
---@field resume? boolean # `true` keeps a `"state"` request active when it is overridden.
---@field twins? table<string, string> # Pairs of states, such as `{ stand_reload = "walk_reload" }`.

---Entries apply in order, and the last match wins.
---@class (exact) lodestate.Subset
---@field from? string the subset that it starts from; by default, all states
---@field [integer] lodestate.SubsetEntry

---Each name is a tag, else a state.
---@class (exact) lodestate.SubsetEntry
---@field disable? lodestate.Names
---@field enable? lodestate.Names
