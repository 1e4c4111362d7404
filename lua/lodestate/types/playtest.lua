---@meta _

---An expression, the name of a state, or a function.
---@alias lodestate.Promise string|lodestate.Test

---@class (exact) lodestate.Eventually
---@field name? string
---@field after? lodestate.Promise the time counts from when this is true; without it, from the start
---@field reaches lodestate.Promise
---@field within number seconds

---Values to choose from, a function that makes one, `true` for no data, or `false` to leave the input
---out. Under a name that no machine has, a function of `(owner, agent)` is a move of your own.
---@alias lodestate.PlaytestValues any[]|boolean|function

---@class (exact) lodestate.PlaytestOptions
---Spawns the agents. It returns those that get input, or a table as `populate` does.
---@field setup? fun(world: lodestate.World, seed: integer): ...
---@field inputs? table<string, lodestate.PlaytestValues>
---@field step? fun(owner: any, agent: lodestate.Agent, dt: number) called before each tick
---@field always? table<string|integer, lodestate.Promise> tested after each move and each tick
---@field eventually? table<string|integer, lodestate.Eventually>
---@field may_stay? string[] states in which an agent does not count as stuck
---@field frame_rates? boolean whether to compare games at 30, 60 and 144 Hz
---@field saves? boolean whether to compare games after a rewind and after a load
---@field dt? number the length of a frame; 1/60 by default
---@field seed? integer
---@field games? integer
---@field seconds? number of the processor's time
---Called after each game. `done` goes from 0 to 1. It returns true to stop the search.
---@field progress? fun(status: { games: integer, done: number, failures: lodestate.PlaytestFailure[] }): boolean?

---`tostring` gives it as text.
---@class lodestate.PlaytestReport
---@field ok boolean
---@field games integer
---@field failures lodestate.PlaytestFailure[]
---@field inputs string[] those that the robot used, such as "send hit"
---@field unreached lodestate.PlaytestPart[]
---@field notes string[]

---@class lodestate.PlaytestPart: lodestate.Place
---@field kind "state"|"rule"|"on"|"cue"
---@field machine string
---@field state? string
---@field name? string|integer the message, or the number of the rule or cue

---@alias lodestate.PlaytestFailureKind "always"|"eventually"|"error"|"stuck"|"frame_rate"|"save"

---`tostring` gives it as text.
---@class lodestate.PlaytestFailure
---@field kind lodestate.PlaytestFailureKind
---@field name string the promise, the handler, or the leaf
---@field message? string
---@field inputs lodestate.PlaytestInput[]
---@field time number when the game ended
---@field why? lodestate.Why at that moment, unless the agent was removed
---@field game? integer the game that found it
---@field cut_from? integer how many inputs that game had
---@field repeats boolean false if the same input gave another game
local Failure = {}

---Lua that repeats the failure, and passes once it is mended.
---@return string
function Failure:script() end

---Plays the game again, and writes its trace.
---@param target string|table|userdata as for `world:record`
function Failure:record(target) end

---@class lodestate.PlaytestInput
---@field time number
---@field action "send"|"set"|"request"|"cancel"|"set_subset"|"do"|"save"
---@field name? string
---@field value? string|number|boolean
---@field agent integer its place among those that get input
---@field held? number the seconds for which it is repeated in each frame
---@field text string
