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
---Spawns the agents of one game, with new owners. It returns those that get input, or a table as
---`populate` does. By default there is one agent, whose owner is an empty table.
---@field setup? fun(world: lodestate.World, seed: integer): ...
---The values for messages and parameters.
---@field inputs? table<string, lodestate.PlaytestValues>
---Runs before each tick, as your physics does.
---@field step? fun(owner: any, agent: lodestate.Agent, dt: number)
---Promises, in a list or by name. They are tested after each move and each tick.
---@field always? table<string|integer, lodestate.Promise>
---Promises of the form `{ after, reaches, within }`: once `after` is true, `reaches` must come true
---within so many seconds. Without `after`, the time counts from the start.
---@field eventually? table<string|integer, lodestate.Eventually>
---States in which an agent does not count as stuck.
---@field may_stay? string[]
---`true` also compares games at 30, 60 and 144 Hz.
---@field frame_rates? boolean
---`true` also compares games after a rewind, and after a save and a load.
---@field saves? boolean
---The length of a frame, 1/60 s by default.
---@field dt? number
---The same seed plays the same games on every Lua.
---@field seed? integer
---The most games to play, 3,000 by default.
---@field games? integer
---The most processor time to use.
---@field seconds? number
---Gets `{ games, done, failures }` after each game, with `done` from 0 to 1. It returns `true` to
---stop.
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
