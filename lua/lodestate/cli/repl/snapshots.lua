-- :snapshot and :rewind. Beside the world and its owners, they cover the tables among the globals.
local snapshots = {}

---@class lodestate.cli.Snapshot
---@field world any
---@field engine any what world:snapshot gave
---@field copies table<table, table> the fields of each table that `populate` returned

---@param from table
---@param into table
---@return table into
local function copy_fields(from, into)
  for key in next, into do
    rawset(into, key, nil)
  end
  for key, value in next, from do
    rawset(into, key, value)
  end
  return into
end

---@param session lodestate.cli.Session
---@param name string
function snapshots.take(session, name)
  local world, copies = session:current_world(), {}
  for _, value in pairs(session.values) do
    if type(value) == "table" and value ~= _G then
      copies[value] = copy_fields(value, {})
    end
  end
  local engine = world:snapshot(nil, { owners = true })
  local old = session.snapshots[name]
  session.snapshots[name] = { world = world, engine = engine, copies = copies }
  if old then
    old.engine:close()
  end
end

---@param session lodestate.cli.Session
---@param name string
---@return { vanished: any[], revived: any[], restarted: any[] }
function snapshots.rewind(session, name)
  local snapshot, world = session.snapshots[name], session:current_world()
  if not (snapshot and rawequal(snapshot.world, world)) then
    local command = name == "" and ":snapshot" or ":snapshot " .. name
    error(("this world has no such snapshot; %s takes one"):format(command), 0)
  end
  local report = world:rewind(snapshot.engine)
  for original, copy in pairs(snapshot.copies) do
    copy_fields(copy, original)
  end
  return report
end

return snapshots
