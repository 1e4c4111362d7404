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
---@alias lodestate.Ended
---| fun(owner: any, agent: lodestate.Agent, request: string, how: lodestate.Ending, data: any)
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
---@field name? string
---@field params? table<string, number|boolean|lodestate.Trigger> each parameter's default
---@field rules? lodestate.Rule[] rules from any state
---@field requests? table<string, lodestate.Request> each aims at the tag of its name
---@field subsets? table<string, lodestate.Subset>
---@field on? table<string, lodestate.OnEntry> for messages that no active state takes
---@field update? lodestate.Update runs before the states' own
---@field moved? fun(owner: any, agent: lodestate.Agent, from: string, to: string)
---@field ended? lodestate.Ended
---@field allow? lodestate.Names findings of `check` to silence: "code" or "code:subject"
---@field timing? lodestate.Timing "tick" by default
---@field known_tags? lodestate.Names tags that may be asked for even if no state has them
---@field layers? lodestate.Layer[] machines that run beside every state
---@field renamed? lodestate.Renamed old names, for restores and reloads
---@field speed? lodestate.Amount the rate of all its states' playheads

---@class (exact) lodestate.Definition: lodestate.Parts
---@field start string the state that agents begin in
---@field states lodestate.States

---What to add to a Gem file, and how to read it.
---@class (exact) lodestate.Extra: lodestate.Parts
---@field start? string
---@field states? lodestate.States additions to the file's states, and parents for them
---@field root? string the resource root; by default the file's directory
---@field overlays? lodestate.Names folders that lie over the root; the last one wins
---@field mods? lodestate.Names for `(mod ...)`
---@field fsm? string which `fsm` block, where there are several

---@class (exact) lodestate.State
---@field name? string in a list of states
---@field enter? fun(owner: any, agent: lodestate.Agent, data: any)
---@field update? lodestate.Update
---@field exit? fun(owner: any, agent: lodestate.Agent, next: string?)
---@field run? fun(owner: any, agent: lodestate.Agent): string|false|nil, any a coroutine
---@field on? table<string, lodestate.OnEntry> what each message does
---@field rules? lodestate.Rule[]
---@field tags? lodestate.Names
---@field to? lodestate.Names states that routes may take from here
---@field from? lodestate.Names states from which routes may come here
---@field from_tagged? lodestate.Names the same, for every other state with one of these tags
---@field seconds? lodestate.Amount how long it takes to finish
---@field transit? string where it goes once it has finished
---@field condition? lodestate.Names it can be entered only while one of these requests is active
---@field when? string|lodestate.Test it can be entered only while this is true
---@field split? lodestate.Names each body part's animation
---@field states? lodestate.States its children
---@field start? string the child that it begins in
---@field history? boolean whether it resumes its last leaf
---@field final? boolean whether it is the end of the machine, or of its parent
---@field restartable? boolean its `run` may begin again, so it can be saved while it waits
---@field priority? integer 1 or more makes it easy to enter and hard to leave
---@field timeline? lodestate.Cue[]
---@field windows? table<string, lodestate.Window|lodestate.Window[]> tags that it has for a time
---@field layers? lodestate.Layer[] machines that run while it is active
---@field meta? any a value for `agent:meta()`
---@field speed? lodestate.Amount the rate of its playhead, and of those below it
---@field loop? boolean whether its playhead returns to 0 at `seconds`
---@field fade? lodestate.Amount the default for moves here
---@field resume? boolean whether a move here goes on where the agent left it
---@field defer? lodestate.Names messages that it keeps for later
---@field steps? lodestate.Step[] what it does, one after the other

---It gets the data of the message just awaited, and may return a state's name and data.
---@alias lodestate.StepFunction
---| fun(owner: any, agent: lodestate.Agent, data: any, round: integer?): string|false|nil, any
---@alias lodestate.Step lodestate.StepFunction|lodestate.Wait

---One of the three waits, or with `times` a list of steps.
---@class (exact) lodestate.Wait
---@field wait? lodestate.Amount seconds
---@field wait_for? string a message
---@field wait_until? string|lodestate.Test
---@field times? lodestate.Amount how often it is repeated
---@field name? string what saves call the wait
---@field [integer] lodestate.Step

---What a rule or a table of an `on` entry can add to its move.
---@class lodestate.Effects
---@field offset? lodestate.Amount the fraction of its `seconds` at which the new leaf starts
---@field fade? lodestate.Amount seconds for which `agent:fading()` gives the old leaf
---@field action? lodestate.Action runs between the last `exit` and the first `enter`

---It takes the message only if it could move the agent at that moment.
---@class (exact) lodestate.OnTable: lodestate.Effects
---@field to? string without it, the table takes the message and does nothing
---@field when? string|fun(owner: any, agent: lodestate.Agent, data: any): any
---@field unless? lodestate.Names tags in which it does not take the message
---@field priority? integer
---@field force? boolean whether it may leave a state that is final or has a priority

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
---@field to string
---@field when? string|lodestate.Test an expression over the parameters, or a function
---@field priority? integer
---@field after? lodestate.Amount seconds for which the rule's state must have been active
---@field steady? lodestate.Amount seconds for which `when` must have been true
---@field finished? boolean whether it waits for the state to finish
---@field restart? boolean whether it re-enters a target that is already active
---@field unless? lodestate.Names tags in which it is off
---@field at? lodestate.Amount the fraction of the leaf's `seconds` that it waits for
---@field weight? lodestate.Amount its share in a draw among the weighted rules of its list

---@class (exact) lodestate.Request
---@field kind? lodestate.RequestKind "switch" by default
---@field priority? integer
---@field interrupt? boolean whether it moves without waiting for the state to finish
---@field timeout? number seconds after which a switch gives up
---@field duration? integer the missed tick at which a job ends
---@field exit? string the request, tag or state that follows a job
---@field resume? boolean whether an overridden state request waits to go back
---@field twins? table<string, string> each state's twin

---Entries apply in order, and the last match wins.
---@class (exact) lodestate.Subset
---@field from? string the subset that it starts from; by default, all states
---@field [integer] lodestate.SubsetEntry

---Each name is a tag, else a state.
---@class (exact) lodestate.SubsetEntry
---@field disable? lodestate.Names
---@field enable? lodestate.Names
