#!/usr/bin/env bash
# Makes the optimised builds that the benchmarks run, in build/timed. run.lua calls it.
#   build.sh LUA           this checkout, for lua5.4 or luajit
#   build.sh LUA COMMIT    the module of that commit, which is given as a full hash
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/common.sh"

lua=$1
need "${build_packages[@]}" "${test_packages[@]}"
[[ $lua != luajit ]] || need luajit libluajit-5.1-dev
options=(-DCMAKE_BUILD_TYPE=RelWithDebInfo "-DLODESTATE_LUA_PACKAGE=$lua")

if (($# == 1)); then
  configure "build/timed/$lua" "${options[@]}" -DLODESTATE_TESTS=ON
  quietly build "build/timed/$lua" find_tests
  quietly build "build/timed/$lua" lodestate_module bench_programs
  exit
fi

need git valgrind
tree=$root/build/timed/$2
if [[ ! -e $tree/$lua/lodestate/core.so ]]; then
  mkdir -p "$tree"
  git -C "$root" archive "$2" | tar -x -C "$tree"
  quietly cmake -G Ninja -S "$tree" -B "$tree/$lua" "${options[@]}" -DLODESTATE_TESTS=OFF
  quietly build "build/timed/$2/$lua" lodestate_core
fi
