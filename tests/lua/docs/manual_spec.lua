-- Every example in the manual runs. support/page.lua says how a page is read.
local page = require "support.page"
local transcript = require "support.transcript"

describe("the manual", function()
  local pages = transcript.shell("ls README.md docs/*.md 2>/dev/null")
  for _, path in ipairs(transcript.lines(pages)) do
    it(path .. " is true", function()
      local problems = page.problems(path, transcript.read(path))
      assert(#problems == 0, "\n" .. table.concat(problems, "\n"))
    end)
  end
end)

describe("the manual's checker", function()
  local function block(language, text)
    return ("```%s\n%s\n```\n\n"):format(language, text)
  end

  local function problems(...)
    return table.concat(page.problems("page", table.concat({ ... })), "\n")
  end

  it("carries locals from block to block", function()
    assert.equal("", problems(block("lua", "local n = 2"), block("lua", "assert(n == 2)")))
  end)

  it("goes on after a block that returns", function()
    assert.matches(
      "^page:5: .*boom",
      problems(block("lua", "return 1"), block("lua", "error 'boom'"))
    )
  end)

  it("compares what a block prints", function()
    local code = block("lua", "print(1) print(2) print(3, 4)")
    assert.equal("", problems(code, block("text", "1\n...\n3  4")))
    assert.matches("^page:5: the block above prints", problems(code, block("text", "1\n2")))
    assert.matches("^page:5: the block above prints", problems(code, block("text", "...\n2")))
  end)

  it("compares an excerpt with its file", function()
    local from = "<!-- from: src/lodestate.h -->\n"
    assert.equal("", problems(from, block("c", "#ifndef LODESTATE_H\n...\n#endif")))
    assert.matches("no excerpt", problems(from, block("c", "#ifndef SOMETHING_ELSE")))
  end)

  it("compares what a command prints", function()
    assert.matches("the command prints", problems(block("console", "$ lodestate --help\nhello")))
  end)
end)
