---@meta _

---@class (exact) lodestate.WorldOptions
---Told of each handler that failed. Without it, the call that ran the handler raises the first.
---@field on_error? fun(message: string, agent: lodestate.Agent, failure: lodestate.Failure)

---@class lodestate.Failure
---@field state? string
---@field handler string such as "update"
---@field value any what was raised
---@field traceback string

---@class (exact) lodestate.SpawnOptions
---@field state? string instead of the machine's start
---@field params? table<string, number|boolean>
---@field subset? string instead of "default"
---@field data? any for `enter`
---@field paused? boolean
---@field saved? lodestate.Save instead of state, params, subset and data; no `enter` runs

---Agents that tick together.
---@class lodestate.World
local World = {}

---Makes an agent, which enters its first state at once, or after the running handler.
---@param machine lodestate.Machine
---@param owner? any every handler's first argument
---@param options? lodestate.SpawnOptions
---@return lodestate.Agent
function World:spawn(machine, owner, options) end

---Takes every agent through one step, with at most one move each.
---@param dt number seconds
function World:tick(dt) end

---@return number seconds the sum of all ticks
function World:time() end

---@return integer count
function World:ticks() end

---@return lodestate.Agent[] agents in spawn order
function World:agents() end

---Sends a message to every agent.
---@param message string
---@param data? any
---@param delay? number seconds
function World:broadcast(message, data, delay) end

---@param observers lodestate.Observers
---@return fun() stop
function World:observe(observers) end

---Writes a trace for `lodestate inspect`. It needs Lua's `io`.
---@param path string
---@return fun() stop
function World:record(path) end

---Moves every agent of one machine to another, by names.
---@param old lodestate.Machine
---@param new lodestate.Machine
---@return lodestate.Reload
function World:reload(old, new) end

---Frees the world and its agents, and runs no handler.
function World:close() end

---@class lodestate.Reload
---@field agents integer how many were moved
---@field lost lodestate.Loss[]

---Something of an agent's that the new machine lacks.
---@class lodestate.Loss
---@field agent lodestate.Agent
---@field what "state"|"request"|"param"|"subset"
---@field name string

---@alias lodestate.Cause "request"|"change"|"rule"|"transit"|"message"|"spawn"|"restore"|"reload"

---@alias lodestate.EventKind
---| "spawned" | "requested" | "ended" | "message" | "decided"
---| "moved" | "oscillated" | "restored" | "removed" | "ticked"

---@class lodestate.Event
---@field kind lodestate.EventKind
---@field tick integer
---@field agent lodestate.Agent in all but `ticked`
---@field from? string
---@field to? string
---@field cause? lodestate.Cause
---@field name? string the request or message
---@field rule? integer the rule's number among its state's
---@field state? string the rule's state; nil for an any-state rule
---@field priority? integer
---@field how? lodestate.Ending
---@field handled? boolean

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
