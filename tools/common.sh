# shellcheck shell=bash disable=SC2034
# What ./dev and the scripts behind it share: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lodestate
jobs=$(getconf _NPROCESSORS_ONLN)

build_packages=(gcc cmake ninja-build pkg-config lua5.4 liblua5.4-dev lua-argparse lua-readline
  lua-cjson)
test_packages=(check lua-busted)
# What some of the tests drive: diagrams, a terminal, browsers, a socket, a game, other locales
# and the importer.
driven_packages=(graphviz tmux chromium firefox-esr lua-socket love xvfb xauth libgl1-mesa-dri
  fonts-dejavu-core locales lua-yaml lua-filesystem)
browser_driver=puppeteer-core@24.43.1

# The inspector's page is the same whatever wrote it, so one build is enough to try it in a browser.
without_browser=-DLODESTATE_BROWSERS=OFF

die() {
  echo "dev: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# read_lines ARRAY: as `mapfile -t`, which the bash of macOS lacks.
read_lines() {
  IFS=$'\n' read -r -d '' -a "$1" || true
}

is_present() {
  case $1 in
  gcc) has cc && has make ;;
  ninja-build) has ninja ;;
  liblua5.1-0-dev) pkg-config --exists lua5.1 ;;
  liblua5.?-dev) pkg-config --exists "${1:3:6}" ;;
  libluajit-5.1-dev) pkg-config --exists luajit ;;
  check) pkg-config --exists check ;;
  lua-busted) has busted ;;
  lua-check) has luacheck ;;
  lua-yaml) is_present lua-lyaml ;;
  lua-filesystem) is_present lua-lfs ;;
  lua-*) lua5.4 -e "os.exit(package.searchpath('${1#lua-}', package.path .. ';' .. package.cpath) ~= nil)" ;;
  graphviz) has dot ;;
  nodejs) has node ;;
  qemu-user) has qemu-aarch64 ;;
  llvm) has llvm-nm ;;
  lld) has wasm-ld ;;
  xvfb) has xvfb-run ;;
  # Only Debian has these apart from the programs that use them.
  lib* | fonts-* | locales | wine64 | gcc-mingw* | wasi-libc)
    ! has dpkg-query || [[ $(dpkg-query -W -f '${db:Status-Status}' "$1") == installed ]]
    ;;
  *) has "$1" ;;
  esac 2>/dev/null
}

# need PACKAGE...: installs those of these Debian packages that are missing.
need() {
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package; do
    is_present "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  has apt-get || die "install your system's form of these Debian packages: ${missing[*]}"
  echo "dev: installing ${missing[*]}" >&2
  [[ " ${missing[*]} " != *" gcc "* ]] || missing+=(libc6-dev make)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  local apt=("${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3)
  "${apt[@]}" update >&2 || echo "dev: going on with the package lists as they are" >&2
  quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null
}

# need_conda NAME=VERSION: puts a program that Debian lacks into $cache/NAME=VERSION/bin.
need_conda() {
  local folder=$cache/${1/=/-}
  if [[ ! -e $folder/installed ]]; then
    has micromamba || die "$1 comes from conda-forge: install micromamba"
    echo "dev: installing $1 in $folder" >&2
    rm -rf "$folder"
    quietly micromamba create -y -p "$folder" --override-channels -c conda-forge "$1"
    touch "$folder/installed"
  fi
  conda_folder=$folder
}

# zig is a C compiler for every desktop and for WebAssembly, with their C libraries.
need_zig() {
  need_conda zig=0.15.2
  zig_program=$conda_folder/bin/zig
}

zig() {
  ZIG_GLOBAL_CACHE_DIR=$cache/zig-cache ZIG_LOCAL_CACHE_DIR=$cache/zig-cache "$zig_program" "$@"
}

# need_npm NAME@VERSION: puts a package where Node's `require` finds it.
need_npm() {
  local folder=$cache/${1/@/-}
  need nodejs npm
  if [[ ! -e $folder/installed ]]; then
    echo "dev: installing $1 in $folder" >&2
    mkdir -p "$folder"
    quietly npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund "$1"
    touch "$folder/installed"
  fi
  npm_folder=$folder/node_modules
  export NODE_PATH=$npm_folder${NODE_PATH:+:$NODE_PATH}
}

# The playground's libraries, in the versions of its lock file.
need_playground_packages() {
  local folder=$root/playground
  need nodejs npm
  cmp -s "$folder/package-lock.json" "$folder/node_modules/installed" && return 0
  echo "dev: installing the playground's packages in $folder/node_modules" >&2
  quietly npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
  cp "$folder/package-lock.json" "$folder/node_modules/installed"
}

# Some tests need a locale with a decimal comma, and one with Turkish letter case.
use_test_locales() {
  local name folder=$cache/locales
  has localedef && [[ -d /usr/share/i18n/locales ]] || return 0
  mkdir -p "$folder"
  for name in de_DE tr_TR; do
    [[ -e $folder/$name.UTF-8/LC_NUMERIC ]] || localedef -i $name -f UTF-8 "$folder/$name.UTF-8"
  done
  export LOCPATH=$folder:/usr/lib/locale
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

# copy_working_tree FOLDER [CHECKOUT]: the files that git tracks or would track, as they are now.
copy_working_tree() {
  local from=${2:-$root} file
  rm -rf "$1"
  mkdir -p "$1"
  git -C "$from" ls-files -z --cached --others --exclude-standard |
    while IFS= read -r -d '' file; do
      [[ ! -e $from/$file ]] || printf '%s\0' "$file"
    done | tar -C "$from" --null -T - -cf - | tar -C "$1" -xf -
}

# Returns when fewer jobs run in the background than there are cores. The bash of macOS has no
# `wait -n`.
wait_for_a_core() {
  while (($(jobs -pr | wc -l) >= jobs)); do
    wait -n 2>/dev/null || sleep 0.05
  done
}

# configure FOLDER [CMAKE OPTION...]: runs CMake unless it has run there with the same options.
configure() {
  local folder=$root/$1
  shift
  local options=("-DLODESTATE_WERROR=${CI:-OFF}" "$@")
  if has ccache; then
    options+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache)
    export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  fi
  if [[ ! -e $folder/options || $(<"$folder/options") != "${options[*]}" ]]; then
    CMAKE_GENERATOR=Ninja quietly cmake -S "$root" -B "$folder" "${options[@]}"
    echo "${options[*]}" >"$folder/options"
  fi
}

# build FOLDER [TARGET...]
build() {
  local folder=$root/$1
  shift
  cmake --build "$folder" -j "$jobs" --target "${@:-all}"
}

# run_tests FOLDER [PATTERN [CTEST OPTION...]]: builds what the matching tests need, and runs them.
run_tests() {
  local folder=$1 pattern=${2:-.} targets
  shift $(($# < 2 ? $# : 2))
  # Finds new files before the tests are listed.
  quietly build "$folder" find_tests
  read_lines targets < <(ctest --test-dir "$root/$folder" -N -R "$pattern" "$@" |
    sed -n -e 's|^ *Test *#[0-9]*: engine/\(.*\)|engine_\1_test|p' \
      -e 's|^ *Test *#[0-9]*: binding/\(.*\)|binding_\1_test|p' \
      -e 's|^ *Test *#[0-9]*: .*|lodestate_module|p' | tr / _ | sort -u)
  ((${#targets[@]})) || die "no test matches '$pattern'"
  build "$folder" "${targets[@]}"
  use_test_locales
  ctest --test-dir "$root/$folder" -j "$jobs" --output-on-failure --no-tests=error -R "$pattern" "$@"
}
