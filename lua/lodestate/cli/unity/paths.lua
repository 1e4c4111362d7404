-- Where the transitions of one layer lead. Unity's Entry and Exit nodes are not states. One that
-- always leads to the same place disappears here, and one with conditions becomes a choice.
local Controller = require "lodestate.cli.unity.controller"

local MAX_PATHS = 64 -- into which one transition is written out

---A state of the machine: a state or state machine of Unity's, or a choice.
---@class lodestate.unity.Place
---@field name string unique in the layer
---@field state lodestate.unity.State? what it stands for, unless it is a choice
---@field record lodestate.unity.Record
---@field parent lodestate.unity.Place?
---@field children lodestate.unity.Place[]?
---@field start lodestate.unity.Place?
---@field branches lodestate.unity.Branch[]? of a choice; the last has no condition
---@field guards_fade boolean? a fade into it cannot be interrupted by its own transitions
---@field allows_fade boolean? a fade into it can
---@field longest_fade number?
---@field has_offset boolean? a transition enters it after its beginning

---@class lodestate.unity.Branch
---@field to lodestate.unity.Place a leaf
---@field conditions lodestate.unity.Condition[]
---@field transition lodestate.unity.Transition?

---@class lodestate.unity.Paths
---@field layer lodestate.unity.Layer
---@field root lodestate.unity.Place
---@field places table<lodestate.unity.State, lodestate.unity.Place>
---@field taken table<string, any> the names
---@field entries table<lodestate.unity.State, lodestate.unity.Place>
---@field exits table<lodestate.unity.State, lodestate.unity.Place>
---@field fallback lodestate.unity.Place the layer's default state
local Paths = {}
Paths.__index = Paths

---@param state lodestate.unity.State
---@return string path with a `/` after each name; empty for the layer itself
local function folder_of(state)
  return state.parent and folder_of(state.parent) .. state.name .. "/" or ""
end

---Names stay as they are, unless they repeat.
function Paths:name_states()
  local counts, states = { [""] = 1 }, self.layer.states
  for index = 2, #states do
    counts[states[index].name] = (counts[states[index].name] or 0) + 1
  end
  for name, count in pairs(counts) do
    self.taken[name] = count == 1 and 1 or nil
  end
  for _, state in ipairs(states) do
    local place = { state = state, record = state.record, name = state.name }
    place.parent, place.children = self.places[state.parent], state.children and {}
    if place.parent then
      table.insert(place.parent.children, place)
    end
    if place.parent and counts[state.name] > 1 then
      local path = folder_of(state.parent) .. (state.name ~= "" and state.name or "unnamed")
      place.name = Controller.unique(self.taken, path, " ")
    end
    self.places[state] = place
    self.fallback = self.fallback or state.motion and place
  end
end

---@param machine lodestate.unity.State
---@param name string
---@return lodestate.unity.Place
function Paths:add_leaf(machine, name)
  local parent = self.places[machine]
  name = Controller.unique(self.taken, folder_of(machine) .. name, " ")
  local leaf = { name = name, parent = parent, record = machine.record }
  table.insert(parent.children, leaf)
  return leaf
end

---@param machine lodestate.unity.State
---@return lodestate.unity.Place
function Paths:default_of(machine)
  local default = machine.default
  return default and default.motion and self.places[default] or self.fallback
end

---Marks the transitions after one that has no condition as dead.
---@param transitions lodestate.unity.Transition[]
---@return lodestate.unity.Transition[] conditional
---@return lodestate.unity.Transition? last the one without a condition
local function live_transitions(transitions)
  local conditional, last = {}, nil
  for _, transition in ipairs(transitions) do
    if last and not transition.dead then
      transition.dead = last.label .. " has no condition, and comes first"
    elseif not (transition.dead or transition.muted) then
      conditional[#conditional + 1] = transition.conditions[1] and transition
      last = not transition.conditions[1] and transition or nil
    end
  end
  return conditional, last
end

---Works out where the Entry or the Exit of a machine leads.
---@param machine lodestate.unity.State
---@param node "Entry"|"Exit"
---@return lodestate.unity.Place leaf
function Paths:pass(machine, node)
  local known = node == "Entry" and self.entries or self.exits
  if known[machine] then
    return known[machine]
  end
  local conditional, last =
    live_transitions(node == "Entry" and machine.entries or machine.transitions)
  local choice = conditional[1] and self:add_leaf(machine, node)
  -- This is the answer if the transitions lead round in a circle.
  known[machine] = choice or self:default_of(machine)
  local holder = node == "Exit" and machine.parent or machine
  local otherwise = last and self:leaf_after(last, holder)
    or node == "Entry" and self:default_of(machine)
    or self:pass(holder, "Entry")
  if choice then
    choice.branches = {}
    for index, transition in ipairs(conditional) do
      local to = self:leaf_after(transition, holder)
      choice.branches[index] =
        { to = to, conditions = transition.conditions, transition = transition }
    end
    table.insert(choice.branches, { to = otherwise, conditions = {}, transition = last })
  end
  known[machine] = choice or otherwise
  return known[machine]
end

---@param transition lodestate.unity.Transition
---@param machine lodestate.unity.State the one in which the transition is drawn
---@return lodestate.unity.Place leaf
function Paths:leaf_after(transition, machine)
  local target = transition.target
  if target and target.motion then
    return self.places[target]
  end
  return self:pass(target or machine, target and "Entry" or "Exit")
end

---Drops the machines that have nothing in them, and gives each other the child that it begins in.
---@param parent lodestate.unity.Place
function Paths:choose_starts(parent)
  local inner = self.entries[parent.state]
  while inner and inner.parent ~= parent do
    inner = inner.parent
  end
  for _, child in ipairs(parent.children) do
    if child.children then
      self:choose_starts(child)
    end
    inner = inner or (child.start or not child.children) and child or nil
  end
  parent.start = inner
end

---A rule reads best if it names the machine that the transition names, but a parent can begin only
---in one of its own states.
---@param transition lodestate.unity.Transition?
---@param leaf lodestate.unity.Place
---@return lodestate.unity.Place
function Paths:place_to_name(transition, leaf)
  local named = transition and self.places[transition.target]
  local first = named and named.parent and named
  while first and first.children do
    first = first.start
  end
  return first == leaf and named or leaf
end

---Writes out each way through the choices, as one branch that has all the conditions on that way.
---@param branch lodestate.unity.Branch
---@return lodestate.unity.Branch[]? branches nil if they are too many
function Paths.write_out(branch)
  local done, waiting = {}, { branch }
  for _ = 1, 2 * MAX_PATHS do
    local way = table.remove(waiting)
    if not way then
      return done
    end
    local onward = way.to.branches or {}
    done[#done + 1] = not onward[1] and way or nil
    if #onward > MAX_PATHS then
      break
    end
    for index = #onward, 1, -1 do
      local conditions, seen = {}, {}
      for _, list in ipairs { way.conditions, onward[index].conditions } do
        for _, condition in ipairs(list) do
          conditions[#conditions + 1] = not seen[condition.text] and condition or nil
          seen[condition.text] = true
        end
      end
      waiting[#waiting + 1] = { to = onward[index].to, conditions = conditions }
    end
  end
  return nil
end

---Calls `visit` for a leaf, and for the leaves after each choice for which `visit` returns true.
---@param leaf lodestate.unity.Place
---@param visit fun(leaf: lodestate.unity.Place): boolean?
function Paths.walk(leaf, visit)
  local queue, seen = { leaf }, { [leaf] = true }
  for _, each in ipairs(queue) do
    for _, branch in ipairs(visit(each) and each.branches or {}) do
      queue[#queue + 1] = not seen[branch.to] and branch.to or nil
      seen[branch.to] = true
    end
  end
end

---@param layer lodestate.unity.Layer
---@return lodestate.unity.Paths
function Paths.new(layer)
  local self =
    setmetatable({ layer = layer, places = {}, taken = {}, entries = {}, exits = {} }, Paths)
  self:name_states()
  self.root = self.places[layer.root]
  self.fallback = self:default_of(layer.root) or self:add_leaf(layer.root, "empty")
  for _, state in ipairs(layer.states) do
    if state.children then
      self:pass(state, "Entry")
    end
    for _, transition in ipairs(state.motion and state.transitions or {}) do
      if not (transition.dead or transition.muted) then
        self:leaf_after(transition, state.parent)
      end
    end
  end
  self:choose_starts(self.root)
  return self
end

return Paths
