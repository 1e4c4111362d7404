-- `max` has the names of every Lua; the tests on each version catch what one of them lacks.
std = "max"
max_line_length = 100
max_string_line_length = false
unused_args = false -- a handler's arguments come by position
self = false

files["tests"] = { std = "+busted" }
files["examples/embed/love"] = { std = "+love" }
files["examples/dungeon"] = { std = "+love" }
files["examples/tutorial"] = { std = "+love" }
files["tests/love"] = { std = "+love" }
files["hosts/love"] = { std = "+love", read_globals = { "love._os", "love._version_major" } }
files["*.rockspec"] = { std = "rockspec" }
files["lua/lodestate/types"] = { unused = false, max_comment_line_length = false }
files["examples/embed/host"] = { read_globals = { "lodestate" } }
