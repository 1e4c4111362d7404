# shellcheck shell=bash
# What the tests and the playground take from Debian without installing it.

debian=$cache/debian

# The sources of LuaJIT, Lua 5.4 and cjson, and LuaJIT for arm64 with its C library. They come from
# the system's own mirror, through lists of their own, so that its settings stay as they are.
need_debian_files() {
  [[ ! -e $debian/installed || ! -d $debian/cjson ]] || return 0
  echo "dev: fetching Lua's sources and LuaJIT for arm64 into $debian" >&2
  local mirror file
  # shellcheck disable=SC2016 # apt fills in these names
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    grep -m 1 " $(. /etc/os-release && echo "$VERSION_CODENAME") main$") ||
    die "apt has no mirror of Debian"
  rm -rf "$debian"
  mkdir -p "$debian"/{lists/partial,downloads,luajit,lua5.4,cjson,arm64}
  printf 'deb-src %s\ndeb %s\n' "$mirror" "$mirror" >"$debian/sources.list"
  local apt=(apt-get -qq -o Acquire::Retries=3 -o Acquire::Languages=none
    -o "Dir::Etc::sourcelist=$debian/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$debian/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$debian"
    -o APT::Architecture=arm64 -o APT::Architectures=arm64)
  (
    cd "$debian/downloads" || exit
    quietly "${apt[@]}" update
    quietly "${apt[@]}" source --download-only luajit lua5.4 lua-cjson
    quietly "${apt[@]}" download luajit libluajit-5.1-2 libc6 libgcc-s1
    tar -xf luajit_*.orig.tar.?z -C ../luajit
    tar -xf lua5.4_*.orig.tar.?z -C ../lua5.4 --strip-components=1
    tar -xf lua-cjson_*.orig.tar.?z -C ../cjson --strip-components=1
    for file in ./*.deb; do
      dpkg-deb -x "$file" ../arm64
    done
  )
  rm -rf "$debian"/{lists,downloads,*.bin}
  touch "$debian/installed"
}
