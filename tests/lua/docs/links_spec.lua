-- Every link in the manual leads somewhere, and the README leads to every page and example.
local transcript = require "support.transcript"

local function files(pattern)
  return transcript.lines((transcript.shell("ls -d " .. pattern)))
end

local function prose_of(path)
  return (transcript.read(path):gsub("```.-```", ""))
end

-- A heading's anchor is its words in lower case, without punctuation, joined by hyphens.
local function has_anchor(path, anchor)
  for heading in ("\n" .. prose_of(path)):gmatch("\n#+ ([^\n]*)") do
    local words = heading:gsub("Ö", "ö"):lower():gsub("[^%w _\128-\255-]", "")
    if words:gsub(" ", "-") == anchor then
      return true
    end
  end
  return false
end

local function leads_somewhere(page, link)
  local file_name, anchor = link:match("^([^#]*)#?(.*)$")
  local path = file_name == "" and page or page:gsub("[^/]*$", "") .. file_name
  local file = io.open(path)
  return file ~= nil and file:close() and (anchor == "" or has_anchor(path, anchor))
end

describe("the manual's links", function()
  for _, page in ipairs(files("README.md docs/*.md")) do
    it("in " .. page .. " all lead somewhere", function()
      local broken = {}
      for link in prose_of(page):gmatch("%]%(([^)%s]+)%)") do
        if not link:find("^https?:") and not leads_somewhere(page, link) then
          broken[#broken + 1] = link
        end
      end
      assert.equal("", table.concat(broken, " "))
    end)
  end

  it("are broken where the file or the heading is missing", function()
    assert.is_true(leads_somewhere("docs/lua.md", "../README.md#the-manual"))
    assert.is_false(leads_somewhere("docs/lua.md", "../README.md#no-such-heading"))
    assert.is_false(leads_somewhere("docs/lua.md", "no-such-page.md"))
  end)
end)

describe("the README", function()
  local readme = transcript.read("README.md")

  it("has every page in its table", function()
    for _, page in ipairs(files("docs/*.md")) do
      assert(readme:match("\n## The manual.*"):find("(" .. page .. ")", 1, true), page)
    end
  end)

  it("names every example", function()
    for _, path in ipairs(files("examples/*.lua")) do
      assert(readme:find("`" .. path:match("([%w_]+)%.lua") .. "`", 1, true), path)
    end
  end)
end)
