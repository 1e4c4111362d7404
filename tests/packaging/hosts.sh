# shellcheck shell=bash disable=SC2046,SC2164 # pkg-config gives several words; ./run sets -e
# What ./dev dist writes for LÖVE, Defold and LuaRocks.

test_love() {
  local library
  for library in "$dist"/love/lodestate/native/linux-*.so; do
    llvm-nm -D --defined-only "$library" | grep ' luaopen_lodestate_native$'
    # An old system must have every name that it needs.
    if llvm-nm -D --undefined-only "$library" | grep ' U ' |
      grep -Ev ' luaL?_\w+$|@GLIBC_2\.([0-9]|1[0-7])(\.[0-9]+)?$'; then
      die "$library needs the names above"
    fi
  done
  "$package/tests/love/run" "$dist/love/lodestate"
  ONLY="pinned game" passes_specs /semantics/worlds_spec luajit
}

# The tutorial's step. micromamba fails here, as it does where it is not installed.
test_love_local() {
  mkdir bin
  ln -s /bin/false bin/micromamba
  PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache "$package/dev" dist love-local
  cp -R "$package/tests/love/shipped" game
  mkdir game/lib
  cp -R "$package/build/dist/love-local/lodestate" game/lib
  XDG_DATA_HOME=$PWD/saves love game | grep "shipped, not fused"
}

# Defold's SDK is not here. tests/packaging/defold stands in for the little that the extension uses.
test_defold() {
  unpack_part defold
  local extension=$dist/defold/lodestate lua options
  for lua in luajit lua5.1; do
    # Defold gives no -std, and Apple's clang then takes gnu++98.
    options=(-std=gnu++98)
    [[ $lua == luajit ]] || options=(-std=c++11 "${strict[@]}")
    mkdir -p "$lua/dmsdk/lua"
    cp "$(pkg-config --cflags-only-I $lua | sed 's/^-I//; s/ .*//')"/*.h "$lua/dmsdk/lua"
    clang++ "${options[@]}" -fno-exceptions -fno-rtti -I"$here/defold" -isystem "$lua" \
      -I"$extension/include" -x c++ "$extension"/src/* "$here/defold/engine.cpp" \
      $(pkg-config --libs $lua) -o engine
    prints <(echo "the game ran") ./engine "$here/defold/game.lua"
  done
  lua5.4 "$here/defold/editor.lua" "$extension"
}

# rocks ARGUMENT...: LuaRocks with no server, where the system has argparse and cjson.
rocks() {
  cat >"$work/rock/config.lua" <<'CONFIG'
rocks_servers = {}
rocks_provided = { argparse = "0.7.1-1", ["lua-cjson"] = "2.1.0-1" }
CONFIG
  LUAROCKS_CONFIG=$work/rock/config.lua luarocks --lua-version 5.4 "$@"
}

# runs_miner TREE: with argparse, but neither readline nor cjson.
runs_miner() {
  local scripts=$1/share/lua/5.4
  cp -L /usr/share/lua/5.4/argparse.lua "$scripts"
  LUA_PATH="$scripts/?.lua;$scripts/?/init.lua" LUA_CPATH="$1/lib/lua/5.4/?.so" \
    prints "$package/tests/lua/expected/miner.txt" "$1/bin/lodestate" run miner
  LUA_PATH="$scripts/?.lua;$scripts/?/init.lua" LUA_CPATH="$1/lib/lua/5.4/?.so" \
    "$1/bin/lodestate" playtest mech --games 20
  rm "$scripts/argparse.lua"
}

test_rock() {
  # LuaRocks names no standard, and MSVC then does not know _Static_assert.
  gcc -std=gnu99 -D_Static_assert=unknown -fsyntax-only $(pkg-config --cflags lua5.4) \
    "$package/src/binding/core.c" "$package/src/cli/terminal.c"
  unpack_part rock
  rocks install --tree "$PWD/built" "$dist"/rock/*.src.rock CFLAGS=-fPIC
  runs_miner "$PWD/built"

  local rockspec
  rockspec=$(basename "$package"/*.rockspec)
  sed "s|^source = .*|source = { url = 'git+file://$repository' }|" "$package/$rockspec" >"$rockspec"
  rocks pack "$rockspec"
  rocks build --tree "$PWD/fetched" "$rockspec" CFLAGS=-fPIC
  runs_miner "$PWD/fetched"

  git clone -q "file://$repository" clone
  (cd clone && rocks make --tree ../tree CFLAGS=-fPIC)
  rm -rf clone
  local scripts=$PWD/tree/share/lua/5.4 modules=$PWD/tree/lib/lua/5.4 example
  diff -r --exclude=examples "$package/lua/lodestate" "$scripts/lodestate"
  for example in "$package"/examples/*.*; do
    cmp "$example" "$scripts/lodestate/examples/${example##*/}"
  done
  exports 'luaopen_lodestate_core|lode_lua_.*' -D "$modules/lodestate/core.so"

  # With nothing else on its paths, the module still loads.
  LUA_PATH="$scripts/?.lua;$scripts/?/init.lua" LUA_CPATH="$modules/?.so" \
    lua5.4 -e 'assert(require("lodestate").world():ticks() == 0)'

  eval "$(luarocks --lua-version 5.4 --tree "$PWD/tree" path)"
  mkdir elsewhere
  cd elsewhere
  printf ':tick 3\nworld:ticks() * 1000\n' | lodestate repl miner | grep 3000
  lodestate run --record trace.jsonl soldier
  lodestate inspect trace.jsonl
  grep -i '</html>' ./*.html
}
