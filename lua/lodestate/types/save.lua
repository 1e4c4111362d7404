---@meta _

---A moment on the agent's clock in 1/705,600,000 s, as digits, since JSON holds no int64.
---@alias lodestate.SavedTime string

---What an agent and each of its layers have of their own. The fields from `run_waiting` on are
---absent when they are zero, false or empty.
---@class lodestate.SavedMachine
---@field state string
---@field previous? string
---@field subset string
---@field entered lodestate.SavedTime
---@field busy_until? lodestate.SavedTime nil while it is busy until `finish`
---@field run_over boolean
---@field data any what came with the move into the state
---@field ancestors table<string, lodestate.SavedTime> when each was entered
---@field history table<string, string> each parent's last leaf
---@field steady lodestate.SavedSteady[]
---@field requests lodestate.SavedRequest[] in order of arrival
---@field changes lodestate.SavedChange[]
---@field run_waiting? boolean `run` has begun, and is not over
---@field run_unstarted? boolean only in format 2: it has not, though time has passed in the state
---@field run_failed? boolean
---@field unentered? integer how many of the innermost active states still await their `enter`
---@field memory? table|string a copy, or "lode:table N" if it is shared
---@field token? integer
---@field endings? lodestate.SavedEnding[] that `ended` has not been told of yet
---@field due_cues? table<string, integer> only in format 2: how many of a state's cues are overdue
---@field timelines? { state: string, cues: { time: lodestate.SavedTime, fired: boolean }[] }[]
---@field waits? integer this and the next five say how it waits for a frame
---@field has_waited? boolean
---@field has_updated? boolean
---@field asks_functions? boolean
---@field catches_up_to? string
---@field waits_since? lodestate.SavedTime
---@field steps? { name: string, calls: integer }[] the waits that it has passed in a list of steps
---@field notes? table[] playheads, the fade, kept messages, and states that can resume

---A plain table for any serialiser.
---@class lodestate.Save: lodestate.SavedMachine
---@field format integer
---@field machine string
---@field clock lodestate.SavedTime
---@field paused boolean
---@field params table<string, number|boolean|string> those that were set; a long number as digits
---@field messages lodestate.SavedMessage[] in order of delivery
---@field tokens? integer how many it has given out
---@field has_speed? boolean other than 1; without `speed`, the speed is 0
---@field speed? number|string
---@field at_speed_for? lodestate.SavedTime of the world's time, as are the next two
---@field pause_left? lodestate.SavedTime of a timed pause
---@field pause_due? lodestate.SavedTime the length of a timed pause that has not begun
---@field triggers? lodestate.SavedTrigger[] those that are set
---@field layers? lodestate.SavedLayer[] those that run
---@field final_state? string the top-level final state that the agent is in
---@field has_generator? boolean otherwise its random numbers start from its id
---@field generator? string digits
---@field tables? table[] what "lode:table N" refers to: shared tables, and data that holds an agent
---@field objects? any[] what "lode:object N" refers to: values of yours, as they are

---@class lodestate.SavedLayer: lodestate.SavedMachine
---@field name string

---@class lodestate.SavedSteady
---@field state? string the rule's state; nil for an any-state rule
---@field to string
---@field nth integer among that state's `steady` rules to that target
---@field since lodestate.SavedTime
---@field fingerprint? string of the rule's condition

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
---@field forced? boolean
---@field asked_in? string the state whose handler asked for it

---@class lodestate.SavedMessage
---@field name string
---@field data any
---@field due lodestate.SavedTime
---@field scoped? boolean
---@field layer? string whose move drops it; nil for the agent's
---@field has_entry? boolean the machine had an `on` entry for it

---@class lodestate.SavedEnding
---@field name string
---@field how "done"|"expired"|"overridden"|"cancelled"
---@field priority integer
---@field data any
---@field queues_exit boolean

---@class lodestate.SavedTrigger
---@field name string
---@field expires? lodestate.SavedTime
---@field seen boolean a decision has been made with it
---@field by_update boolean the agent's own `update` set it
---@field is_new? boolean it has not lasted to the end of a tick yet

---@class lodestate.SavedAgent: lodestate.Save
---@field id integer
---@field owner? any with `owners = true`
---@field owner_has_metatable? boolean

---@class lodestate.SavedWorld
---@field format integer
---@field time lodestate.SavedTime
---@field ticks string digits
---@field next_id integer
---@field agents lodestate.SavedAgent[] in spawn order
---@field tables? table[] what "lode:table N" refers to: shared tables, and data that holds an agent
---@field objects? any[] what "lode:object N" refers to: values of yours, as they are

---@class (exact) lodestate.RestoreWorldOptions
---Each agent gets the one with the name of its saved machine. If there is none, the save is
---refused.
---@field machines lodestate.Machine[]
---Returns an agent's owner, or `nil` to keep the saved one. It is called in spawn order, after the
---save has been checked and before any agent exists.
---@field owner? fun(id: integer, machine_name: string, saved_owner: any): any
---The names of machines that are gone for good. Their agents are left out.
---@field dropped? string[]

---@class (exact) lodestate.OwnersOption
---@field owners? boolean whether the owners are covered too

---A copy of a world in memory, for `world:rewind`.
---@class lodestate.Snapshot
local Snapshot = {}

---Lets go of the agents, owners and data that it holds.
function Snapshot:close() end

---Each rewind to the same snapshot refills the same table.
---@class lodestate.Rewind
---@field vanished lodestate.Agent[] spawned since the snapshot
---@field revived lodestate.Agent[] removed since the snapshot
---@field restarted lodestate.Agent[] whose restartable `run` starts again from its top

---@class lodestate.World
local World = {}

---Gives a plain table. The one option is `owners`.
---@param options? lodestate.OwnersOption
---@return lodestate.SavedWorld
function World:save(options) end

---Fills a world that has no agents from such a table.
---@param saved lodestate.SavedWorld
---@param options lodestate.RestoreWorldOptions
---@return lodestate.Reload
function World:restore(saved, options) end

---The agent with that id, or `nil`.
---@param id integer
---@return lodestate.Agent?
function World:agent(id) end

---Gives sixteen hexadecimal digits, for finding a desync.
---@param options? lodestate.OwnersOption
---@return string
function World:hash(options) end

---Copies the world, for `rewind`.
---@param old? lodestate.Snapshot whose memory is reused
---@param options? lodestate.OwnersOption
---@return lodestate.Snapshot
function World:snapshot(old, options) end

---Puts the world back as it was at the snapshot.
---@param snapshot lodestate.Snapshot
---@return lodestate.Rewind
function World:rewind(snapshot) end
