---@meta _

---One running instance of a machine.
---@class lodestate.Agent
local Agent = {}

---@class (exact) lodestate.PriorityOption
---@field priority? integer

-- Asking. Nothing here moves the agent before its next decision.

---Asks for a move straight to that state.
---@param state string
---@param data? any for its `enter`
---@param options? lodestate.PriorityOption
function Agent:change(state, data, options) end

---Asks for a route to the nearest state with the request's tag, or renews the request.
---@param request string
---@param data? any for each `enter` on the way
---@param options? lodestate.PriorityOption
function Agent:request(request, data, options) end

---@param request string
function Agent:cancel(request) end

---@param message string
---@param data? any
---@param delay? number seconds
function Agent:send(message, data, delay) end

---Runs that `on` handler at once. Its results name no change.
---@param message string
---@param ... any
---@return any ...
function Agent:call(message, ...) end

---@param param string
---@param value number|boolean
function Agent:set(param, value) end

---@param subset string
function Agent:set_subset(subset) end

---Keeps the state from finishing for that long, or else until `finish`.
---@param seconds? number
function Agent:busy(seconds) end

---Ends `busy`.
---@param state? string do so only if this state is current
function Agent:finish(state) end

-- Driving.

---Delivers messages and moves, with no time and no `update`, until nothing moves.
function Agent:settle() end

---Takes the agent out of the world's tick, and stops its clock.
function Agent:pause() end

function Agent:resume() end

---Ticks a paused agent by hand.
---@param dt number seconds
function Agent:tick(dt) end

---@return lodestate.Save
function Agent:save() end

---Runs no `enter`. A save that is refused changes nothing.
---@param saved lodestate.Save
function Agent:restore(saved) end

---Runs `exit`, unless told not to, and cancels its requests.
---@param options? { exit?: boolean }
function Agent:remove(options) end

-- Reading.

---@return string leaf
function Agent:state() end

---@return string? leaf
function Agent:previous() end

---Whether it is in that state, or in one of its descendants.
---@param state string
---@return boolean
function Agent:is(state) end

---@param tag string
---@return boolean
function Agent:has(tag) end

---@return number seconds in the current state
function Agent:time() end

---@return number fraction from 0 to 1, of the time that the state takes to finish
function Agent:progress() end

---@return string[]? animations one for each body part
function Agent:split() end

---What came with the move into this state, or with an active request.
---@param request? string
---@return any
function Agent:data(request) end

---@param param string
---@return any value a number or a boolean, as declared
function Agent:get(param) end

---@return string
function Agent:subset() end

---@return lodestate.ActiveRequest[] requests in rank order
function Agent:requests() end

---@return boolean
function Agent:paused() end

---False once it has been removed, or its world closed.
---@return boolean
function Agent:alive() end

---@return integer number 1 for its world's first agent, and so on
function Agent:id() end

---@return any
function Agent:owner() end

---@return lodestate.Machine
function Agent:machine() end

---@return lodestate.World
function Agent:world() end

---What a decision made now would do, and why. It calls no handler and changes nothing.
---@return lodestate.Why
function Agent:why() end

---The states that the request would cross if called now; none if the agent is there already.
---@param request string
---@return string[]? states nil if there is no route
---@return string? obstacle why there is none
function Agent:route(request) end

-- In `run`.

---@param seconds? number without it, one tick
function Agent:wait(seconds) end

---@param test lodestate.Test asked at once, and then every tick
---@param timeout? number seconds
---@return boolean came_true
function Agent:wait_until(test, timeout) end

---Takes the message before any `on` does.
---@param message string
---@param timeout? number seconds
---@return boolean came
---@return any data
function Agent:wait_for(message, timeout) end

---@class lodestate.ActiveRequest
---@field name string
---@field kind lodestate.RequestKind
---@field priority integer
---@field reached boolean
---@field data any

---`tostring` gives its `text`.
---@class lodestate.Why
---@field machine string
---@field id integer
---@field state string
---@field subset string
---@field time number seconds in the state
---@field length? number when the state will have finished, if time can tell
---@field finished boolean
---@field paused boolean
---@field waiting? string what keeps the state from finishing
---@field last_move lodestate.Reason
---@field candidates lodestate.Reason[] in rank order
---@field lost lodestate.Reason[] the last dropped change, expired request and unhandled message
---@field messages lodestate.Reason[] the first of those pending
---@field text string

---@alias lodestate.Verdict
---| "moves" # it wins a decision made now
---| "outranked" # it could move, but a higher candidate does
---| "reached" # the agent is in the request's tag
---| "waits" # for the state to finish, `after` or `steady`
---| "blocked" # by a higher request that waits
---| "held" # by a request that holds its tag
---| "no_route"
---| "inadmissible" # by the subset, or by its target's `condition` or `when`
---| "false" # its `when`
---| "unasked" # it depends on a function that the last decision did not call
---| "off" # by `unless`, or its target is active already
---| "unhandled" # a message that nothing took

---A move, a candidate for one, or something that was lost.
---@class lodestate.Reason
---@field cause lodestate.Cause
---@field name? string the request or message
---@field rule? integer the rule's number among its state's
---@field state? string the rule's state; nil for an any-state rule
---@field from? string
---@field to? string
---@field priority integer
---@field verdict lodestate.Verdict
---@field by? string the request that holds or blocks it
---@field tick? integer of a move or a loss
---@field text string
