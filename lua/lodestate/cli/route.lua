-- lodestate route FILE FROM REQUEST
local output = require "lodestate.cli.output"
local source = require "lodestate.cli.source"

local route = {}

---@param command table
function route.configure(command)
  command:summary("Print the states that a request would cross, or why it cannot.")
  command:description(
    "Print the states that a request would cross, with no other request active and the "
      .. "parameters at their defaults. If there is no route, say why and exit with 1."
  )
  command:epilog("Example:\n   lodestate route soldier standing down --subset with_item")
  command:argument("file", source.FILE_HELP)
  command:argument("from", "The state to start in.")
  command:argument("request", "The request to call.")
  command:option("--subset", "The agent's subset.", "default"):argname("NAME")
  command:option("--machine", "Which machine, where a script makes several."):argname("NAME")
  source.configure(command)
end

---Asks as the agent is spawned, before an `enter` handler can alter the question.
---@param machine any
---@param args table
---@return { from: string, states: string[]?, obstacle: string? }
local function plan(machine, args)
  local answer, failure
  local world = require("lodestate").world {
    on_error = function(message, _, details)
      if details.handler == "when" then
        local text = message:match("[^\n]*")
          .. " (the owner here is an empty table; taken as false)"
        output.diagnose { level = "warning", message = text }
      end
    end,
  }
  local stop = world:observe {
    spawned = function(event)
      if not answer and not failure then
        local ok, states, obstacle = pcall(event.agent.route, event.agent, args.request)
        answer = ok and { from = event.to, states = states, obstacle = obstacle }
        failure = not ok and states
      end
    end,
  }
  local ok, refusal = pcall(
    world.spawn,
    world,
    machine,
    {},
    { state = args.from, subset = args.subset }
  )
  stop()
  return answer or error(failure or not ok and refusal, 0)
end

---@param args { file: string, from: string, request: string, subset: string, machine: string? }
---@return integer status
function route.run(args)
  local machine = source.choose(source.open_machines(args.file, args), args.machine)
  local description = machine:describe()
  output.require_known("state", args.from, description.states)
  output.require_known("subset", args.subset, description.subsets)
  local answer
  source.aside(function()
    answer = plan(machine, args)
  end)
  if not answer.states then
    print(output.paint(io.stdout, "error", "no route:") .. " " .. output.visible(answer.obstacle))
    return 1
  end
  local names = { output.visible(answer.from) }
  for index, name in ipairs(answer.states) do
    names[index + 1] = output.visible(name)
  end
  print(table.concat(names, " -> ") .. (#names == 1 and " (already there)" or ""))
  return 0
end

return route
