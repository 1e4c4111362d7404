---@meta _

---A moment on the agent's clock in 1/705,600,000 s, as digits, since JSON holds no int64.
---@alias lodestate.SavedTime string

---A plain table for any serialiser. Data in it is kept by reference.
---@class lodestate.Save
---@field format integer
---@field machine string
---@field state string
---@field previous? string
---@field subset string
---@field clock lodestate.SavedTime
---@field entered lodestate.SavedTime
---@field busy_until? lodestate.SavedTime nil while it is busy until `finish`
---@field paused boolean
---@field run_over boolean
---@field data any what came with the move into the state
---@field ancestors table<string, lodestate.SavedTime> when each was entered
---@field history table<string, string> each parent's last leaf
---@field params table<string, number|boolean|string> a string if 14 digits cannot hold the number
---@field steady lodestate.SavedSteady[]
---@field requests lodestate.SavedRequest[] in order of arrival
---@field changes lodestate.SavedChange[]
---@field messages lodestate.SavedMessage[] in order of delivery

---@class lodestate.SavedSteady
---@field state? string the rule's state; nil for an any-state rule
---@field to string
---@field nth integer among that state's `steady` rules to that target
---@field since lodestate.SavedTime

---@class lodestate.SavedRequest
---@field name string
---@field priority integer
---@field data any
---@field expires? lodestate.SavedTime
---@field missed integer ticks
---@field called boolean since the last tick
---@field brought boolean whether it brought the agent into this state
---@field exit_of? string the job that queued it

---@class lodestate.SavedChange
---@field state string
---@field priority integer
---@field data any
---@field by_host boolean

---@class lodestate.SavedMessage
---@field name string
---@field data any
---@field due lodestate.SavedTime
