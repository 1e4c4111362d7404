-- Every link in the manual leads somewhere, and the README leads to every page and example.
local transcript = require "support.transcript"

local function files(pattern)
  return transcript.lines((transcript.shell("ls -d " .. pattern)))
end

local PAGES = "*.md docs/*.md $(find examples -name '*.md')"
local SOURCES = ".ci bin cmake dev examples hosts lua playground src tests tools *.rockspec"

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
  for _, page in ipairs(files(PAGES)) do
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

  -- A comment or a message names a page by its path, and a section as 'Heading' in PATH.
  it("in comments and messages all lead somewhere", function()
    local pattern = transcript.quote([[('[^']+' in )?docs/[a-z_]+\.md(#[a-z0-9-]+)?]])
    local command = "grep -rIoE --exclude='*.md' --exclude-dir=node_modules %s %s"
    local mentions = transcript.lines((transcript.shell(command:format(pattern, SOURCES))))
    assert.is_true(#mentions > 10)
    for _, mention in ipairs(mentions) do
      local heading, link = mention:match("'(.*)' in "), mention:match(".*(docs/.*)")
      assert(leads_somewhere("README.md", link), mention)
      assert(not heading or prose_of(link):find("# " .. heading .. "\n", 1, true), mention)
    end
  end)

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
