---@meta _

---@class (exact) lodestate.WorldOptions
---Told of each handler that failed. Without it, the call that ran the handler raises the first.
---@field on_error? fun(message: string, agent: lodestate.Agent, failure: lodestate.Failure)

---@class lodestate.Failure
---@field state? string
---@field layer? string the layer that the state is in
---@field handler string such as "update"; "engine" for an error that the engine found
---@field value any what was raised
---@field traceback? string

---@class (exact) lodestate.SpawnOptions
---@field state? string # A state to begin in, in place of the machine's `start`.
---@field params? table<string, number|boolean> # A map of values that replace the defaults.
---@field subset? string # A subset, in place of `default`.
---@field data? any # The data for `enter`.
---@field paused? boolean # `true` begins paused.
---@field seed? integer # The seed of its random numbers, in place of its id.
---@field saved? lodestate.Save # A save of an agent, in place of `state`, `params`, `subset` and `data`.
---@field lenient? boolean # With `saved`, `true` drops what the machine lacks, and also returns the losses.

---Agents that tick together.
---@class lodestate.World
local World = {}

---Makes an agent.
---@param machine lodestate.Machine
---@param owner? any every handler's first argument
---@param options? lodestate.SpawnOptions
---@return lodestate.Agent
---@return lodestate.Loss[]? lost with `lenient`
function World:spawn(machine, owner, options) end

---Lets `dt` seconds pass.
---@param dt number seconds
function World:tick(dt) end

---The seconds so far. Inside a tick, it is the end of that tick.
---@return number seconds the sum of all ticks
function World:time() end

---The present moment inside a tick. Between ticks it equals `time()`.
---@return number seconds
function World:moment() end

---The number of ticks so far.
---@return integer count
function World:ticks() end

---Whether this tick, or between ticks the next, was played before a rewind. Use it to play a sound
---only once.
---@return boolean
function World:replaying() end

---A list of the agents, in the order of spawning.
---@return lodestate.Agent[] agents in spawn order
function World:agents() end

---Sends a message to every agent.
---@param message string
---@param data? any
---@param delay? number seconds
function World:broadcast(message, data, delay) end

---Starts observing. It returns a function that stops it.
---@param observers lodestate.Observers
---@return fun() stop
function World:observe(observers) end

---@class (exact) lodestate.RecordOptions
---@field agents? lodestate.Agent[]|fun(agent: lodestate.Agent): any those to record; by default, all
---@field max_bytes? number the size at which a trace goes on in a new file; by default, 64 MiB

---Writes a trace to a path, or to an object with `write`. It returns a function that stops it.
---@param target string|table|userdata a path, or any object with a method `write`
---@param options? lodestate.RecordOptions
---@return fun(): true?, string? stop It returns nil and a message if the recording has failed.
function World:record(target, options) end

---Moves every agent of one machine to another. Given one list, it matches the machines by name.
---@param old lodestate.Machine
---@param new lodestate.Machine
---@return lodestate.Reload
---@overload fun(self: lodestate.World, machines: lodestate.Machine[]): lodestate.Reload
function World:reload(old, new) end

---Frees the world, and runs no handler. `<close>` and the garbage collector do the same.
function World:close() end

---@class lodestate.Reload
---@field agents integer how many were moved
---@field lost lodestate.Loss[]

---@alias lodestate.LossKind
---| "state" | "parent" | "previous" | "history" | "steady" | "param" | "subset" | "request"
---| "change" | "layer" | "timeline" | "run" | "message" | "agent" | "machine" | "owner"

---Something of an agent's that the new machine lacks.
---@class lodestate.Loss
---@field agent? lodestate.Agent absent if the agent is gone, and for "owner"
---@field id integer the agent's
---@field layer? string
---@field what lodestate.LossKind
---@field name string

---@alias lodestate.Cause "request"|"change"|"rule"|"transit"|"message"|"spawn"|"restore"|"reload"

---@alias lodestate.EventKind
---| "spawned" | "requested" | "ended" | "message" | "decided"
---| "moved" | "oscillated" | "restored" | "removed" | "ticked"
---| "cue" | "layer_started" | "layer_stopped" | "rewound" | "dropped"
---| "sent" | "param" | "clock_changed" | "closed"

---@class lodestate.Event
---@field kind lodestate.EventKind
---@field tick integer
---@field agent lodestate.Agent in all but `ticked`, `rewound` and `closed`
---@field layer? string the layer in which it happened
---@field from? string
---@field to? string
---@field cause? lodestate.Cause
---@field name? string the request, message or parameter
---@field rule? integer the rule's number among its state's
---@field state? string the state of the cue or rule; nil for an any-state rule
---@field priority? integer
---@field how? lodestate.Ending
---@field handled? boolean
---@field cue? integer the cue's number in its timeline, by time
---@field seconds? number the cue's time
---@field delay? number
---@field sender? integer the id of the agent whose handler sent the message
---@field number? integer the same in all events of one message, if the observer has `sent`
---@field value? number|boolean
---@field speed? number
---@field paused? boolean

---@alias lodestate.Observer fun(event: lodestate.Event)

---@class (exact) lodestate.Observers
---@field spawned? lodestate.Observer # `to`; before its `enter`
---@field requested? lodestate.Observer # `name`, `priority`; not for a renewal
---@field ended? lodestate.Observer # `name`, `priority`, `how`
---@field message? lodestate.Observer # `name`, `handled`; on delivery
---@field decided? lodestate.Observer # those of `moved`, if it will move; before anything is applied
---@field moved? lodestate.Observer # `from`, `to`, `cause`, `priority`, and `name`, or `rule` and its `state`
---@field oscillated? lodestate.Observer # `from`, `to`
---@field restored? lodestate.Observer # `from`, `to`, `cause`; after a restore or a reload
---@field removed? lodestate.Observer # none
---@field ticked? lodestate.Observer # no `agent`; the world's tick is over
---@field cue? lodestate.Observer # `state`, `cue`, `seconds`; before it runs
---@field layer_started? lodestate.Observer # `to`; before its `enter`
---@field layer_stopped? lodestate.Observer # `from`; after its `exit`
---@field sent? lodestate.Observer # `name`, `delay`, `sender` (an agent's id), `number`
---@field dropped? lodestate.Observer # `name`; a scoped message is dropped
---@field param? lodestate.Observer # `name`, `value`
---@field clock_changed? lodestate.Observer # `speed`, `paused`
---@field rewound? lodestate.Observer # no `agent`
---@field closed? lodestate.Observer # no `agent`; before `close` frees the world, but not when the collector does
