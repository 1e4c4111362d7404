-- Short playtests, whose failures must also repeat from their scripts.
local lode = require "lodestate"
local transcript = require "support.transcript"

local playtest = {}

function playtest.run(machine, options)
  options = options or {}
  options.games = options.games or 100
  local report = lode.playtest(machine, options)
  for _, failure in ipairs(report.failures) do
    local script = transcript.compile(failure:script(), "script", (transcript.environment()))
    local has_passed, problem = pcall(script, machine, options)
    local has_repeated = not has_passed and problem:find(failure.name, 1, true)
    assert(has_repeated or not failure.repeats, failure:script() .. tostring(problem))
  end
  return report
end

function playtest.passes(machine, options)
  local report = playtest.run(machine, options)
  assert(report.ok, tostring(report))
  return report
end

-- Gives the only failure, and its inputs as one line.
function playtest.fails(kind, machine, options)
  local report, texts = playtest.run(machine, options), {}
  local failure = report.failures[1]
  assert(not report.ok and #report.failures == 1 and failure.kind == kind, tostring(report))
  for index, input in ipairs(failure.inputs) do
    texts[index] = ("%.2f %s"):format(input.time, input.text)
  end
  return failure, table.concat(texts, "; ")
end

-- Options with which each game has one agent, whose owner is a new copy of `fields`.
function playtest.owned(machine, fields, options)
  function options.setup(world)
    local owner = {}
    for key, value in pairs(fields) do
      owner[key] = value
    end
    return world:spawn(machine, owner)
  end
  return machine, options
end

return playtest
