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
---@field state? string instead of the machine's start
---@field params? table<string, number|boolean>
---@field subset? string instead of "default"
---@field data? any for `enter`
---@field paused? boolean
---@field seed? integer for its random numbers, in place of its id
---@field saved? lodestate.Save instead of state, params, subset and data; no `enter` runs
---@field lenient? boolean with `saved`: what the machine lacks is dropped

---Agents that tick together.
---@class lodestate.World
local World = {}

---Makes an agent, which enters its first state at once, or after the running handler. If the
---call raises an error, the agent is removed again.
---@param machine lodestate.Machine
---@param owner? any every handler's first argument
---@param options? lodestate.SpawnOptions
---@return lodestate.Agent
---@return lodestate.Loss[]? lost with `lenient`
function World:spawn(machine, owner, options) end

---Lets time pass, and gives each agent its turn.
---@param dt number seconds
function World:tick(dt) end

---@return number seconds the sum of all ticks
function World:time() end

---The present moment inside a tick, of which `time` is the end.
---@return number seconds
function World:moment() end

---@return integer count
function World:ticks() end

---Whether this tick, or between ticks the next, has been played before a rewind.
---@return boolean
function World:replaying() end

---@return lodestate.Agent[] agents in spawn order
function World:agents() end

---Sends a message to every agent.
---@param message string
---@param data? any
---@param delay? number seconds
function World:broadcast(message, data, delay) end

---Calls the functions for what happens in the world, until `stop` is called.
---@param observers lodestate.Observers
---@return fun() stop
function World:observe(observers) end

---@class (exact) lodestate.RecordOptions
---@field agents? lodestate.Agent[]|fun(agent: lodestate.Agent): any those to record; by default, all
---@field max_bytes? number the size at which a trace goes on in a new file; by default, 64 MiB

---Writes a trace for `lodestate inspect`. For a path it needs Lua's `io`.
---@param target string|table|userdata a path, or any object with a method `write`
---@param options? lodestate.RecordOptions
---@return fun(): true?, string? stop It returns nil and a message if the recording has failed.
function World:record(target, options) end

---Moves every agent of one machine to another. Given a list, it matches the machines by name.
---@param old lodestate.Machine
---@param new lodestate.Machine
---@return lodestate.Reload
---@overload fun(self: lodestate.World, machines: lodestate.Machine[]): lodestate.Reload
function World:reload(old, new) end

---Frees the world and its agents, and runs no handler.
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
---@field count? integer the messages that are due
---@field value? number|boolean
---@field speed? number
---@field paused? boolean

---@alias lodestate.Observer fun(event: lodestate.Event)

---@class (exact) lodestate.Observers
---@field spawned? lodestate.Observer `to`; before its `enter`
---@field requested? lodestate.Observer `name`, `priority`; not for a renewal
---@field ended? lodestate.Observer `name`, `priority`, `how`
---@field message? lodestate.Observer `name`, `handled`
---@field decided? lodestate.Observer `to`, if it will move; nothing has been applied yet
---@field moved? lodestate.Observer `from`, `to`, `cause`, `name` or `rule`, `priority`
---@field oscillated? lodestate.Observer `from`, `to`
---@field restored? lodestate.Observer `from`, `to`, `cause`; after a restore or a reload
---@field removed? lodestate.Observer
---@field ticked? lodestate.Observer the world's tick is over
---@field cue? lodestate.Observer `state`, `cue`, `seconds`; before it runs
---@field layer_started? lodestate.Observer `layer`, `to`; before its `enter`
---@field layer_stopped? lodestate.Observer `layer`, `from`; after its `exit`
---@field sent? lodestate.Observer `name`, `delay`, `sender`, `number`
---@field dropped? lodestate.Observer `name`; a scoped message, since its sender has moved
---@field param? lodestate.Observer `name`, `value`
---@field clock_changed? lodestate.Observer `speed`, `paused`
---@field rewound? lodestate.Observer the world has gone back to a snapshot
---@field closed? lodestate.Observer `world:close()` is about to free the world
