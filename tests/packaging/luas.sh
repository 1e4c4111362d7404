# shellcheck shell=bash disable=SC2046,SC2164 # pkg-config gives several words; ./run sets -e
# The tests on each version of Lua.

# drops_into LUA-FLAGS...: the one-file build, as strict C11, in the sandbox.
drops_into() {
  gcc -std=c11 "${strict[@]}" -I"$dist/two-files" "$here/sandbox.c" "$dist/two-files/lodestate.c" \
    "$@" -lm -o sandbox
  runs_sandbox
}

# These play long random games, most of whose time goes to the reference model or to the game.
# `./dev test` runs them on 5.4, and test_windows_luajit runs the model on LuaJIT.
long_specs='(semantics/(model|frame_rates)|api/record_truth|playtest/planted)'

# passes_on LUA-PACKAGE CMAKE-OPTION...
passes_on() {
  configure_package "-DLODESTATE_LUA_PACKAGE=$1" "$without_browser" "${@:2}"
  cmake --build build --target lodestate_module binding_programs
  ctest --test-dir build --output-on-failure --no-tests=error -E "^engine/|$long_specs$"
  drops_into $(pkg-config --cflags --libs "$1")
}

test_lua51() { passes_on lua5.1; }
test_lua53() { passes_on lua5.3; }

# With its compiler off, LuaJIT takes the path that does not use the FFI.
test_luajit() {
  passes_on luajit -DCMAKE_BUILD_TYPE=Debug
  LUA_OPTIONS=-joff ctest --test-dir build --output-on-failure --no-tests=error \
    -R '^lua/(api|hostile|semantics)/' -E "$long_specs$"
}

# Busted, cjson and readline have no build for 5.5 yet. So the specs have a runner of their own,
# and the command that the manual's examples call runs on 5.4.
test_lua55() {
  configure_package
  cmake --build build --target lodestate_module
  mkdir -p 5.5/lodestate
  gcc "${strict[@]}" -shared -fPIC -isystem "$lua55/include" "$package/src/binding/core.c" \
    -o 5.5/lodestate/core.so
  drops_into -isystem "$lua55/include" -L"$lua55/lib" -Wl,-rpath,"$lua55/lib" -llua

  local built=$PWD specs
  cd "$package"
  read_lines specs < <(find tests -name '*_spec.lua' | grep -Ev "/cli/|${long_specs}_spec" | sort)
  LUA="$built/build/bin/lua" LODESTATE="$built/build/bin/lua $package/bin/lodestate" \
    LUA_PATH_5_5="lua/?.lua;lua/?/init.lua;tests/lua/?.lua;tests/?.lua;/usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua;;" \
    LUA_CPATH_5_5="$built/5.5/?.so" "$lua55/bin/lua" "$here/run_specs.lua" "${specs[@]}"
}

# No registry offers 5.4.5, so this has 5.4.4's headers with what 5.4.5 changed in them.
test_lua545() {
  cp "$debian"/lua5.4/src/{lua,lauxlib,luaconf}.h .
  sed -i -e '/LUA_VERSION_RELEASE_NUM/s/+ [0-9]*)/+ 5)/' -e '/(lua_closethread)/d' \
    -e '/(lua_resetthread)/s/(lua_State \*L)/(lua_State *L, lua_State *from)/' lua.h
  grep 'lua_resetthread.*from' lua.h
  gcc -std=c11 "${strict[@]}" -fsyntax-only -I. "$dist/two-files/lodestate.c"
}

# refuses_module HEADERS LUA: the message names the cause.
refuses_module() {
  mkdir -p lodestate
  gcc -shared -fPIC -isystem "$1" "$package/src/binding/core.c" -o lodestate/core.so
  for lua in "${@:2}"; do
    LUA_PATH="$package/lua/?.lua;$package/lua/?/init.lua" LUA_CPATH='./?.so' \
      "$lua" -e 'print(select(2, pcall(require, "lodestate")))' >message
    grep 'built for another version of Lua' message
  done
}

test_another_lua() {
  refuses_module /usr/include/lua5.4 luajit lua5.1 lua5.3 "$lua55/bin/lua"
  refuses_module /usr/include/luajit-2.1 lua5.4
}
