-- Turns whatever a user's code raised into diagnostics.
local failures = {}

---The findings of each definition that was refused, by the error that it raised.
---@type table<string, lodestate.Finding[]>
local refusals = {}

---From here on, the error of a refused definition is reported by its findings.
function failures.note_refusals()
  require("lodestate").observe {
    refused = function(findings, message)
      refusals = { [message] = findings }
    end,
  }
end

---@param failure any
---@return boolean
function failures.is_refusal(failure)
  return refusals[failure] ~= nil
end

---A refused definition's findings. Any other error has Lua's own form, `file:line: text`, and
---its traceback becomes `via`.
---@param failure any
---@return lodestate.cli.Diagnostic[]
function failures.diagnostics(failure)
  if refusals[failure] then
    return refusals[failure]
  end
  local first, via = tostring(failure):match("^([^\n]*)\n?(.*)$")
  local diagnostic = { level = "error", message = first, via = via }
  local place, line, text = first:match("^(.-):(%d+): (.*)$")
  if place then
    local who, file = place:match("^(.*: )(.*)$") -- a handler's error names its agent first
    diagnostic.file, diagnostic.line = file or place, tonumber(line)
    diagnostic.message = (who or "") .. text
  end
  return { diagnostic }
end

return failures
