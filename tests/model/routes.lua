-- The reference model's routes, searched afresh each time.
local admission = require "model.admission"

local routes = {}

local NONE = {}

local function may_step(agent, request, from, to, answers)
  return (admission.allowed(agent, to) or not admission.allowed(agent, from))
    and admission.keeps_holds(agent, request.priority, to)
    and admission.meets_conditions(agent, from, to, to)
    and admission.may_enter(agent, from, to, to, answers)
end

-- Breadth first, with each state's edges in order: the first route found is the one defined.
local function search(agent, request, origin, answers)
  local queue, seen = { { leaf = origin } }, { [origin] = true }
  for _, at in ipairs(queue) do
    if at.leaf.tags[request.name] and admission.allowed(agent, at.leaf) then
      local route = {}
      while at.edge do
        table.insert(route, 1, at.edge)
        at = at.before
      end
      return route
    end
    for _, edge in ipairs(at.leaf.edges) do
      if not seen[edge.to] and may_step(agent, request, at.leaf, edge.to, answers) then
        seen[edge.to] = true
        queue[#queue + 1] = { leaf = edge.to, edge = edge, before = at }
      end
    end
  end
end

local function question_along(agent, origin, route, answers)
  for step, edge in ipairs(route or NONE) do
    local from = step == 1 and origin or route[step - 1].to
    local question = admission.first_unasked(agent, from, edge.to, edge.to, answers)
    if question then
      return question
    end
  end
end

-- A list of edges, or nil; and the first question that it depends on.
function routes.find(agent, request, origin, answers)
  local route = search(agent, request, origin, answers)
  local question = question_along(agent, origin, route, answers)
  local twin = agent.graph.states[(request.twins or NONE)[origin.name]]
  if twin and admission.may_end_in(agent, request.priority, origin, twin, twin) then
    local onward = search(agent, request, twin, answers)
    question = question or question_along(agent, twin, onward, answers)
    if onward and (not route or #onward < #route) then
      question = question or admission.first_unasked(agent, origin, twin, twin, answers)
      table.insert(onward, 1, { to = twin, twin = true })
      route = admission.may_enter(agent, origin, twin, twin, answers) and onward or route
    end
  end
  return route, question
end

return routes
