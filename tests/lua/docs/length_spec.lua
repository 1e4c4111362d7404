-- The manual stays short. A word is a run of letters, digits and underscores outside code blocks,
-- so tables, headings and the targets of links count too.
local transcript = require "support.transcript"

local function count_words(text)
  return select(2, text:gsub("```.-```", ""):gsub("[A-Za-z0-9_]+", ""))
end

describe("the length of the manual", function()
  for pages, limit in pairs {
    ["README.md"] = 700,
    ["docs/guide.md"] = 10000,
    ["README.md docs/*.md $(find examples -name '*.md')"] = 33000,
  } do
    it(("is at most %d words in %s"):format(limit, pages), function()
      local text, status = transcript.shell("cat " .. pages)
      assert.equal(0, status)
      local words = count_words(text)
      assert(words <= limit, words .. " words")
    end)
  end

  it("counts prose and tables, and no code block", function()
    assert.equal(5, count_words("# One two\n```lua\nnot this\n```\n| three | `four_4` | 5 |\n"))
  end)
end)
