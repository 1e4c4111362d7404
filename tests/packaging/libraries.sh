# shellcheck shell=bash disable=SC2046,SC2164 # pkg-config gives several words; ./run sets -e
# The ways into a game that is written in C or C++.

runs_examples() {
  prints "$here/turret.txt" ./turret
  prints "$here/wolves.txt" ./wolves "$examples/host/wolf.lua"
}

# A pattern for the functions that these headers declare.
declared() {
  grep -ohE '\b(lode|luaopen)_[a-z_]+\(' "$@" | tr -d '(' | sort -u | paste -sd '|'
}

test_one_file() {
  cp "$dist"/two-files/* "$examples"/host/main.c "$examples"/host/wolf.lua .
  gcc -O2 -std=c11 "${strict[@]}" $(pkg-config --cflags lua5.4) -c lodestate.c
  exports "$(declared lodestate.h "$root/src/driver.h")" lodestate.o
  gcc -I. main.c lodestate.o $(pkg-config --cflags --libs lua5.4) -lm -o wolves
  gcc -I. "$here/sandbox.c" lodestate.o $(pkg-config --cflags --libs lua5.4) -lm -o sandbox
  clang -std=c11 "${strict[@]}" -DLODE_NO_LUA -I. "$examples/engine/main.c" lodestate.c -lm -o turret
  runs_examples
  runs_sandbox
  links_games lodestate.o gcc -Wl,--no-as-needed $(pkg-config --libs lua5.4)
  plays_the_same
}

test_one_file_cxx() {
  local sources=(-std=c++11 "${strict[@]}" -I"$dist/two-files" -x c++ "$here/sandbox.c"
    "$dist/two-files/lodestate.c" -x none -o sandbox)
  g++ "${sources[@]}" $(pkg-config --cflags --libs lua5.4-c++)
  runs_sandbox
  clang++ -DLODE_LUA_IS_C "${sources[@]}" $(pkg-config --cflags --libs luajit)
  runs_sandbox
}

# The installed tree is moved, and its build deleted, before it is used.
installs() {
  configure_package -DLODESTATE_TESTS=OFF -DCMAKE_INSTALL_LIBDIR=lib "$@"
  cmake --build build --target lodestate_engine lodestate_lua
  cmake --install build --prefix "$PWD/first"
  mv first prefix
  rm -r build

  cmake -S "$examples" -B game "-DCMAKE_PREFIX_PATH=$PWD/prefix"
  cmake --build game
  (cd game && runs_examples)

  export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/lib
  gcc "$examples/engine/main.c" $(pkg-config --cflags --libs lodestate) -o turret
  gcc "$examples/host/main.c" $(pkg-config --cflags --libs lodestate-lua lua5.4) -o wolves
  runs_examples
}

test_static_library() {
  installs
  exports "$(declared -r --exclude=lodestate_lua.h prefix/include "$root/src/driver.h")" prefix/lib/liblodestate.a
  exports "$(declared prefix/include/lodestate_lua.h)" prefix/lib/liblodestate-lua.a
}

test_shared_library() {
  installs -DBUILD_SHARED_LIBS=ON
  exports "$(declared prefix/include/lodestate_lua.h)" -D prefix/lib/liblodestate-lua.so
  exports "$(declared -r --exclude=lodestate_lua.h prefix/include "$root/src/driver.h")" -D prefix/lib/liblodestate.so
  # And each function that the header declares is there.
  diff <(grep -rh ^LODE_API prefix/include "$root/src/driver.h" | declared) <(sort -u symbols | paste -sd '|')
}

test_fetch_content() {
  cmake -S "$here/fetch" -B game "-DLODESTATE_URL=file://$repository" "-DEXAMPLES=$examples"
  cmake --build game
  cd game
  runs_examples
  ctest -N | grep 'Total Tests: 0'
  if grep '^CHECK_' CMakeCache.txt; then
    die "as a subproject it looked for Check"
  fi
}

# Lua's own sources, compiled as C++, have mangled names and raise errors as exceptions.
test_lua_as_cxx() {
  cmake -S "$here/cxx" -B game "-DLODESTATE=$package" "-DLUA_SOURCES=$debian/lua5.4/src"
  cmake --build game
  cd game
  nm sandbox | grep _Z10lua_gettop
  runs_sandbox
}
