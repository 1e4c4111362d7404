---@meta _

---One running instance of a machine. The handle of a layer has the same methods.
---@class lodestate.Agent
local Agent = {}

---@class (exact) lodestate.PriorityOption
---@field priority? integer

---@class (exact) lodestate.ChangeOptions: lodestate.PriorityOption
---@field force? boolean whether it can leave a state that is final or has a priority
---@field offset? number the fraction of its `seconds` at which the new leaf starts
---@field fade? number seconds for which `fading` gives the old leaf

---@class (exact) lodestate.SendOptions
---@field delay? number seconds
---@field scoped? boolean whether the message is dropped if this agent or layer moves first

-- Asking. Nothing here moves the agent before its next decision.

---Asks for a move straight to that state.
---@param state string
---@param data? any for its `enter`
---@param options? lodestate.ChangeOptions
function Agent:change(state, data, options) end

---Asks for a route to the nearest state with the request's tag, or renews the request.
---@param request string such as "reload", or "arms.reload" for a layer
---@param data? any for each `enter` on the way
---@param options? lodestate.PriorityOption
function Agent:request(request, data, options) end

---Ends a request.
---@param request string
function Agent:cancel(request) end

---Queues a message.
---@param message string
---@param data? any
---@param options? number|lodestate.SendOptions a number is the delay in seconds
function Agent:send(message, data, options) end

---Runs that `on` handler at once, and the next one if it returns `lode.pass`. The results go to
---the caller, and ask for no move.
---@param message string
---@param ... any
---@return any ...
function Agent:call(message, ...) end

---Sets a parameter or a trigger.
---@param param string
---@param value number|boolean
function Agent:set(param, value) end

---Chooses which states the agent may enter.
---@param subset string
function Agent:set_subset(subset) end

---Keeps the state from finishing for that long, or else until `finish`.
---@param seconds? number
function Agent:busy(seconds) end

---Ends `busy`.
---@param stay? string|integer only if this state is current, or if this `token` is still valid
function Agent:finish(stay) end

---A number for this stay in the leaf. It is valid until the next move, even to the same state.
---@return integer token for `finish`
function Agent:token() end

-- Driving. These are errors on the handle of a layer.

---Delivers messages and moves, with no time and no `update`, until nothing moves.
function Agent:settle() end

---Takes the agent out of the world's tick, and stops its clock.
function Agent:pause() end

---Pauses the agent for that much of the world's time. It never shortens a pause.
---@param seconds number
function Agent:pause_for(seconds) end

---Ends a pause of either kind.
function Agent:resume() end

---Lets the agent's clock and its `dt` run at that rate.
---@param rate number from 0 to 1000
function Agent:set_speed(rate) end

---Ticks a paused agent by hand.
---@param dt number seconds
function Agent:tick(dt) end

---A plain table that any serialiser can write.
---@return lodestate.Save
function Agent:save() end

---Runs no `enter`. A save that is refused changes nothing.
---@param saved lodestate.Save
---@param options? { lenient?: boolean } with `lenient`, what the machine lacks is dropped
---@return lodestate.Loss[]? lost with `lenient`
function Agent:restore(saved, options) end

---Runs `exit`, unless told not to, and cancels its requests.
---@param options? { exit?: boolean }
function Agent:remove(options) end

-- Reading.

---The current leaf. A layer that is not running gives nil.
---@return string leaf
function Agent:state() end

---The leaf before the last move.
---@return string? leaf
function Agent:previous() end

---Whether it is in that state, or in one of its descendants.
---@param state string such as "run", "legs.run" or "parent.stunned"
---@return boolean
function Agent:is(state) end

---Whether an active state has the tag, always or in a window that is open.
---@param tag string such as "busy", "arms.busy" or "parent.busy"
---@return boolean
function Agent:has(tag) end

---@return string[] tags those that it has now
function Agent:tags() end

---The `meta` of the leaf, or else of its nearest ancestor that has one.
---@return any
function Agent:meta() end

---A table of yours. It is empty at each entry to a leaf, and still there in the leaf's `exit`.
---@return table
function Agent:memory() end

---@return number rate what `set_speed` was last given; 1 to begin with
function Agent:speed() end

---@return number seconds in the current state
function Agent:time() end

---@return number fraction from 0 to 1, of the time that the state takes to finish
function Agent:progress() end

---The leaf that is fading out, and the `progress` and `time` that it would have now.
---@return string? state nil if no fade is running
---@return number weight from 1 down to 0
---@return number progress
---@return number time
function Agent:fading() end

---@param name string a trigger or a cooldown
---@return number seconds until it expires, or 0
function Agent:left(name) end

---The next number of the agent's own generator, which saves and rewinds cover.
---@return number from 0 up to but not including 1
function Agent:random() end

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

-- Layers.

---The handle of a layer, at any depth. It lasts as long as the agent.
---@param name string
---@return lodestate.Agent
function Agent:layer(name) end

---@return lodestate.Agent[] layers those that are running, in the order of their turns
function Agent:layers() end

---@return string? name a layer's name; nil for an agent
function Agent:name() end

---Whether a layer is running. An agent is running until it is removed.
---@return boolean
function Agent:running() end

---The agent that a layer belongs to. An agent gives itself.
---@return lodestate.Agent
function Agent:agent() end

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
---@field awaits? string the message that its `run` waits for
---@field run_failed? true
---@field speed? number if it is not 1
---@field pause_left? number seconds of the world's time, in a timed pause
---@field windows? lodestate.WindowStatus[] those of the active states
---@field next_cue? { state: string, seconds: number, left: number }
---@field triggers? { name: string, left?: number, cooldown?: true }[] those that are set
---@field playhead? { seconds: number, speed: number } the leaf's, where it is not just `time`
---@field cut? { expression: string, result: number, value: number }[] results outside their limits
---@field fade? { from: string, weight: number, left: number }
---@field kept? string[] deferred messages, oldest first
---@field resumed? true the last move went on where a state had been left
---@field layer? string in a layer's, its name
---@field running? false in a layer that is not running, which has no `state`
---@field layers? lodestate.Why[] each running layer at any depth, in the order of their turns

---Its times are on the playhead of the window's state.
---@class lodestate.WindowStatus
---@field tag string
---@field from number
---@field to? number
---@field open boolean

---@alias lodestate.Verdict
---| "moves" # it wins a decision made now
---| "outranked" # it could move, but a higher candidate does
---| "reached" # the agent is in the request's tag
---| "waits" # for the state to finish, `after`, `steady` or `at`
---| "blocked" # by a higher request that waits
---| "held" # by a request that holds its tag
---| "no_route"
---| "inadmissible" # by the subset, or by its target's `condition` or `when`
---| "false" # its `when`
---| "unasked" # it depends on a function that the last decision did not call
---| "off" # by `unless` or a weight of 0, or its target is active already
---| "unhandled" # a message that nothing took
---| "protected" # by an active state that is final or has a priority
---| "replaced" # a change, by a later one of the same handler or of the host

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
---@field by? string the request that holds or blocks it, or the state that is protected
---@field winner? string the candidate that outranked it
---@field chance? number of a weighted rule that is in the draw, up to 1
---@field item? integer its number in an `on` entry that is a list
---@field suggestion? string the name that an unhandled message most likely means
---@field layer? string the layer that was not running when it was asked for
---@field tick? integer of a move or a loss
---@field text string
