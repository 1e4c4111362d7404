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

---Goes straight to that state. The options are `priority`, `force`, and the numbers `offset` and
---`fade`.
---@param state string
---@param data? any for its `enter`
---@param options? lodestate.ChangeOptions
function Agent:change(state, data, options) end

---Asks for a route to the request's tag, or renews the request. The one option is `priority`.
---@param request string such as "reload", or "arms.reload" for a layer
---@param data? any for each `enter` on the way
---@param options? lodestate.PriorityOption
function Agent:request(request, data, options) end

---Ends the request, if it is active.
---@param request string
function Agent:cancel(request) end

---Sends a message. `options` is a delay in seconds, or `{ delay, scoped }`.
---@param message string
---@param data? any
---@param options? number|lodestate.SendOptions a number is the delay in seconds
function Agent:send(message, data, options) end

---Runs that `on` handler at once, and returns its results. Use it for drawing and queries.
---@param message string
---@param ... any
---@return any ...
function Agent:call(message, ...) end

---Sets a parameter, a trigger or a cooldown.
---@param param string
---@param value number|boolean
function Agent:set(param, value) end

---Chooses which states the agent may enter.
---@param subset string
function Agent:set_subset(subset) end

---Keeps the state from finishing for that long, or else until `finish`.
---@param seconds? number
function Agent:busy(seconds) end

---Ends `busy`. Given a state or a token, it does so only if that is still current.
---@param stay? string|integer only if this state is current, or if this `token` is still valid
function Agent:finish(stay) end

---Gives a number for this stay in the leaf, for `finish`.
---@return integer token for `finish`
function Agent:token() end

-- Driving. All but `pause_for` are errors on the handle of a layer.

---Delivers messages and makes moves until nothing moves. No time passes.
function Agent:settle() end

---Stops the agent and its clock.
function Agent:pause() end

---Pauses for that much of the world's time, as for hit stop.
---@param seconds number
function Agent:pause_for(seconds) end

---Ends a pause of either kind.
function Agent:resume() end

---Lets the agent's clock run at that rate, from 0 to 1,000.
---@param rate number from 0 to 1000
function Agent:set_speed(rate) end

---Ticks a paused agent by hand.
---@param dt number seconds
function Agent:tick(dt) end

---Gives a plain table for any serialiser.
---@return lodestate.Save
function Agent:save() end

---Loads such a table. The one option is `lenient`.
---@param saved lodestate.Save
---@param options? { lenient?: boolean } with `lenient`, what the machine lacks is dropped
---@return lodestate.Loss[]? lost with `lenient`
function Agent:restore(saved, options) end

---Removes the agent. With `{ exit = false }`, no `exit` runs.
---@param options? { exit?: boolean }
function Agent:remove(options) end

-- Reading.

---The current leaf.
---@return string leaf
function Agent:state() end

---The leaf before the last move.
---@return string? leaf
function Agent:previous() end

---Whether it is in that leaf or parent.
---@param state string such as "run", "legs.run" or "parent.stunned"
---@return boolean
function Agent:is(state) end

---Whether it has that tag now.
---@param tag string such as "busy", "arms.busy" or "parent.busy"
---@return boolean
function Agent:has(tag) end

---A list of the tags that it has now.
---@return string[] tags those that it has now
function Agent:tags() end

---The `meta` of the leaf, or else of its nearest ancestor that has one.
---@return any
function Agent:meta() end

---A table of yours. It is empty at each entry to a leaf, and still there in the leaf's `exit`.
---@return table
function Agent:memory() end

---The rate from `set_speed`.
---@return number rate what `set_speed` was last given; 1 to begin with
function Agent:speed() end

---The seconds in the state.
---@return number seconds in the current state
function Agent:time() end

---The part of the state's length that has passed, from 0 to 1.
---@return number fraction from 0 to 1, of the time that the state takes to finish
function Agent:progress() end

---The old leaf's name, its weight from 1 down to 0, and its `progress` and `time`. Without a fade,
---`nil`.
---@return string? state nil if no fade is running
---@return number weight from 1 down to 0
---@return number progress
---@return number time
function Agent:fading() end

---The seconds until a trigger or cooldown expires, or 0.
---@param name string a trigger or a cooldown
---@return number seconds until it expires, or 0
function Agent:left(name) end

---The next number of the agent's own generator, from 0 up to 1.
---@return number from 0 up to but not including 1
function Agent:random() end

---The state's `split`.
---@return string[]? animations one for each body part
function Agent:split() end

---The data of the last move, or of an active request.
---@param request? string
---@return any
function Agent:data(request) end

---The parameter's value.
---@param param string
---@return any value a number or a boolean, as declared
function Agent:get(param) end

---The subset's name.
---@return string
function Agent:subset() end

---A list of `{ name, kind, priority, reached, data }`, in rank order.
---@return lodestate.ActiveRequest[] requests in rank order
function Agent:requests() end

---Whether it is paused.
---@return boolean
function Agent:paused() end

---`false` once it is removed or its world is closed. Most other methods are then errors.
---@return boolean
function Agent:alive() end

---1 for its world's first agent, and so on.
---@return integer number 1 for its world's first agent, and so on
function Agent:id() end

---Its owner.
---@return any
function Agent:owner() end

---Its machine.
---@return lodestate.Machine
function Agent:machine() end

---Its world.
---@return lodestate.World
function Agent:world() end

---What a decision made now would do. It calls no handler and changes nothing.
---@return lodestate.Why
function Agent:why() end

---The states that the request would cross, if any. Without a route, `nil` and the obstacle.
---@param request string
---@return string[]? states nil if there is no route
---@return string? obstacle why there is none
function Agent:route(request) end

-- Layers.

---The handle of that layer, at any depth.
---@param name string
---@return lodestate.Agent
function Agent:layer(name) end

---The handles of the running layers, in order.
---@return lodestate.Agent[] layers those that are running, in the order of their turns
function Agent:layers() end

---A layer's name. An agent gives `nil`.
---@return string? name a layer's name; nil for an agent
function Agent:name() end

---Whether a layer is running.
---@return boolean
function Agent:running() end

---The agent that a layer belongs to. An agent gives itself.
---@return lodestate.Agent
function Agent:agent() end

-- Waiting, in `run`.

---Waits that long, or else for one tick.
---@param seconds? number without it, one tick
function Agent:wait(seconds) end

---Gives `true` once `test(owner, agent)` is true, or `false` at the timeout.
---@param test lodestate.Test asked at once, and then every tick
---@param timeout? number seconds
---@return boolean came_true
function Agent:wait_until(test, timeout) end

---Gives `true` and the message's data, or `false` at the timeout.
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
---@field state string
---@field from number
---@field to? number
---@field open boolean
---@field left? number seconds until it opens or closes

---@alias lodestate.Verdict
---| "moves" # It wins.
---| "outranked" # It could move the agent, but another candidate wins.
---| "reached" # The agent has the request's tag.
---| "waits" # It waits for the state to finish, or for `after`, `steady` or `at`.
---| "blocked" # A higher request waits. `by` names it.
---| "held" # A higher request holds its tag. `by` names it.
---| "no_route" # No route is open.
---| "inadmissible" # The subset, a `condition` or a state's `when` forbids the target.
---| "false" # Its `when` is false.
---| "unasked" # Its `when` is a function that the last decision did not call.
---| "off" # `unless` or a weight of 0 turns it off, its target is active, or its layer is not running.
---| "unhandled" # Nothing took the message.
---| "protected" # An active state is final or has a priority. `by` names it.
---| "replaced" # The same handler, or the host, asked for another change later.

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
