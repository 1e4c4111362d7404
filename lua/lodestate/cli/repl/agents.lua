-- Shows agents at the prompt: as rows, with their layers, and with their reasons.
local output = require "lodestate.cli.output"

local agents = {}

agents.FEW, agents.MANY = 5, 40 -- agents that a summary shows, and that :agents does
local FIELDS = 12 -- of an owner, in :why

---@param remarks string[] to add to
---@param heading string
---@param names string[]
local function add_list(remarks, heading, names)
  remarks[#remarks + 1] = names[1] and heading .. " " .. table.concat(names, ", ") or nil
end

---@param handle any an agent or a layer
---@param why table
---@return string
local function remarks_on(handle, why)
  local remarks, requests, windows, triggers, cooldowns = {}, {}, {}, {}, {}
  if not why.layer then
    local pause = why.pause_left and ("paused for %.2f s more"):format(why.pause_left)
    remarks[#remarks + 1] = pause or handle:paused() and "paused" or nil
    remarks[#remarks + 1] = why.speed and ("speed %g"):format(why.speed)
    for _, trigger in ipairs(why.triggers or {}) do
      table.insert(trigger.cooldown and cooldowns or triggers, trigger.name)
    end
  end
  if why.playhead and why.playhead.speed ~= 1 then
    remarks[#remarks + 1] = ("plays at %g"):format(why.playhead.speed)
  end
  remarks[#remarks + 1] = why.fade and "fades from " .. why.fade.from
  for index, request in ipairs(handle:requests()) do
    requests[index] = request.name
  end
  for _, window in ipairs(why.windows or {}) do
    windows[#windows + 1] = window.open and window.tag or nil
  end
  remarks[#remarks + 1] = handle:subset() ~= "default" and "subset " .. handle:subset() or nil
  add_list(remarks, "requests", requests)
  add_list(remarks, "windows", windows)
  add_list(remarks, "triggers", triggers)
  add_list(remarks, "cooldowns", cooldowns)
  add_list(remarks, "keeps", why.kept or {})
  return table.concat(remarks, ", ")
end

---@param handle any an agent or a layer
---@param why table
---@param global string?
---@return string[]
local function row_of(handle, why, global)
  local title = why.layer and "  " .. why.layer or tostring(handle)
  local place = ("in %s for %.2f s"):format(handle:state(), handle:time())
  return { global or "", title, place, remarks_on(handle, why) }
end

---@param total integer
---@param most integer
local function print_rest(total, most)
  if total == 0 then
    print("no agents; :load a file or an example, or call world:spawn")
  elseif total > most then
    print(("and %d more"):format(total - most))
  end
end

---Prints a row for each agent, and one under it for each of its running layers.
---@param session lodestate.cli.Session
---@param most integer
function agents.list(session, most)
  local all, names, rows = session:current_world():agents(), session.names(), {}
  for index = 1, math.min(#all, most) do
    local agent = all[index]
    local why = agent:why()
    rows[#rows + 1] = row_of(agent, why, names[agent])
    for _, inner in ipairs(why.layers or {}) do
      local layer = agent:layer(inner.layer)
      rows[#rows + 1] = row_of(layer, inner, names[layer])
    end
  end
  output.print_columns(rows)
  print_rest(#all, most)
end

---What handlers go by, which the engine cannot know: the owner's plain fields.
---@param owner any
---@return string?
local function owner_words(owner)
  local fields = {}
  for key, value in next, type(owner) == "table" and owner or {} do
    local is_plain = type(value) == "number" or type(value) == "boolean"
    if type(key) == "string" and (is_plain or type(value) == "string" and #value <= 40) then
      local shown = type(value) == "number" and ("%.14g"):format(value) or tostring(value)
      fields[#fields + 1] = ("%s = %s"):format(key, shown)
    end
  end
  table.sort(fields)
  local shown = table.concat(fields, ", ", 1, math.min(#fields, FIELDS))
  return fields[1] and "  owner: " .. shown .. (#fields > FIELDS and ", ..." or "")
end

---@param chosen any[]
function agents.explain(chosen)
  for index = 1, math.min(#chosen, agents.FEW) do
    local head, rest = tostring(chosen[index]:why()):match("^([^\n]*)(.-)\n?$")
    local owner = owner_words(chosen[index]:owner())
    rest = rest:gsub("[^\n]+", output.visible) .. (owner and "\n" .. output.visible(owner) or "")
    print(output.paint(io.stdout, "name", output.visible(head)) .. rest)
  end
  print_rest(#chosen, agents.FEW)
end

return agents
