# shellcheck shell=bash disable=SC2046,SC2164 # pkg-config gives several words; ./run sets -e
# Other compilers, processors and systems.

mingw=x86_64-w64-mingw32-gcc-posix
games=(trace pinned_game)

# links_games ENGINE COMPILER FLAG...: each seeded game becomes NAME.exe.
links_games() {
  local game
  for game in "${games[@]}"; do
    "${@:2}" "${strict[@]}" -I"$package/src" "$here/$game.c" "$1" -lm -o "$game.exe"
  done
}

# builds_games COMPILER FLAG...
builds_games() {
  "$@" "${strict[@]}" -c "$package/src/engine.c" -o engine.o
  links_games engine.o "$@"
}

# plays_the_same [EMULATOR...]: the games' moves, explanations and saves hash as they are pinned.
plays_the_same() {
  local game
  for game in "${games[@]}"; do
    prints "$here/$game.txt" "$@" "./$game.exe"
  done
}

# passes_specs PATTERN LUAJIT...: with the distributed folder in the place of the checkout's module.
passes_specs() {
  local specs assertions=/usr/share/lua/5.1
  cd "$package"
  read_lines specs < <(find tests -name '*_spec.lua' | grep -E "$1" | sort)
  LUA_PATH="$dist/love/?/init.lua;tests/lua/?.lua;tests/?.lua;$assertions/?.lua;$assertions/?/init.lua" \
    LUA_CPATH=none timeout 600 "${@:2}" -l lodestate "$here/run_specs.lua" "${specs[@]}"
}

# An optimised engine is slow to compile, so gcc's is tried in test_one_file, which needs one anyway.
test_same_trace() {
  local compiler
  for compiler in "gcc -O0" "clang -O0" "clang -O2"; do
    # shellcheck disable=SC2086
    builds_games $compiler
    plays_the_same
  done
}

# A Wine of the test's own, which fetches neither Mono nor Gecko.
start_wine() {
  export WINEPREFIX=$PWD/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
  unset DISPLAY
  mkdir "$WINEPREFIX"
  trap 'wineserver -k; wineserver -w' EXIT
  wineserver -p
  wine wineboot --init
}

test_windows() {
  start_wine
  configure_package --toolchain "$here/windows/toolchain.cmake" -DLODESTATE_LUA=OFF
  cmake --build build
  ctest --test-dir build --output-on-failure --no-tests=error

  links_games build/liblodestate.a "$mingw" -static
  plays_the_same wine
  "$mingw" -std=c11 "${strict[@]}" $(pkg-config --cflags-only-I lua5.4) -fsyntax-only \
    "$dist/two-files/lodestate.c" "$package/src/cli/terminal.c"

  # Like MSVC, with this option MinGW exports only what is marked.
  "$mingw" -shared -Wl,--exclude-all-symbols -DLODE_BUILD_DLL -DLODE_NO_LUA \
    "$dist/two-files/lodestate.c" -o lodestate.dll
  "$mingw" -I"$dist/two-files" "$examples/engine/main.c" lodestate.dll -o turret.exe
  prints "$here/turret.txt" wine turret.exe
}

test_windows_luajit() {
  # A player's computer has only these.
  llvm-objdump -p "$dist/love/lodestate/native/windows-x64.dll" | sed -n 's/.*DLL Name: //p' |
    LC_ALL=C sort | diff - <(printf '%s\n' KERNEL32.dll lua51.dll msvcrt.dll)
  start_wine
  cp -R "$debian/luajit" .
  make -C luajit/src HOST_CC=gcc "CC=$mingw" TARGET_SYS=Windows CCOPT=-O0 TARGET_STRIP=true \
    TARGET_AR='x86_64-w64-mingw32-ar rcus' TARGET_LDFLAGS=-static-libgcc TARGET_SHLDFLAGS=-static-libgcc
  # The specs of the command and the manual need a POSIX shell.
  local luajit=$PWD/luajit/src/luajit.exe
  LUA="Z:${luajit//\//\\} -l lodestate" passes_specs '/(api|hostile|semantics)/' wine "$luajit"
}

test_arm64() {
  local emulator=(qemu-aarch64 -L "$debian/arm64")
  # With the compiler's defaults, which on this processor fuse a multiplication and an addition.
  builds_games zig cc -target aarch64-linux-gnu.2.17 -O0 -fno-sanitize=undefined -rtlib=none
  plays_the_same "${emulator[@]}"
  # An emulator is slow to run the code that LuaJIT writes, so these are only a few.
  local luajit=("${emulator[@]}" "$debian/arm64/usr/bin/luajit")
  ONLY="^a failed" passes_specs /semantics/errors_spec "${luajit[@]}"
  ONLY="pinned game" passes_specs /semantics/worlds_spec "${luajit[@]}" -joff
}

test_webassembly() {
  builds_games clang --target=wasm32-wasi -DLODE_NO_FILES -Wl,-z,stack-size=1048576 \
    -Wno-unused-command-line-argument
  plays_the_same node --no-warnings --experimental-wasi-unstable-preview1 "$here/wasi.js"
}

# No Mac runs these. A name that the system lacks would link too, so only Lua's may be left open.
test_macos() {
  local processor library
  for processor in x64=x86_64 arm64=arm64; do
    library=$dist/love/lodestate/native/macos-${processor%=*}.dylib
    llvm-objdump --macho --private-header "$library" | grep -i " ${processor#*=} .* DYLIB "
    llvm-nm -m "$library" >symbols
    grep ') external _luaopen_lodestate_native$' symbols
    llvm-objdump --macho --bind --lazy-bind "$library" >symbols
    grep 'flat-namespace *_lua_gettop' symbols
    if grep flat-namespace symbols | grep -Ev ' _luaL?_'; then
      die "macOS does not have the names above"
    fi
  done
  zig cc -target aarch64-macos -std=c11 "${strict[@]}" -isystem "$debian/lua5.4/src" \
    -c "$package/src/cli/terminal.c" -o terminal.o
}

test_newlib() {
  local compile=(clang --target=armv7em-none-eabi -isystem /usr/include/newlib -std=c11
    "${strict[@]}" -isystem "$debian/lua5.4/src" -c "$dist/two-files/lodestate.c")
  "${compile[@]}" -DLODE_NO_FILES
  if "${compile[@]}" 2>errors; then
    die "this C library has <dirent.h>, so it does not try LODE_NO_FILES"
  fi
}
