# The set-up that the other scripts share. Each step does nothing if it is already done, and writes
# to standard error, so that a job's output stays its own.
#
#   BROADHEAD_PRESET  release (the default), debug, sanitizers or thread-sanitizer
#   BROADHEAD_PYTHON  another CPython than python3; it gets its own environment and build folder
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
preset=${BROADHEAD_PRESET:-release}
base_python=${BROADHEAD_PYTHON:-python3}
suffix=${BROADHEAD_PYTHON:+-$("$base_python" -c 'import sys; print(sys.implementation.cache_tag)')}
venv=$root/.venv$suffix
python=$venv/bin/python
build=$root/build/$preset$suffix

# On systems without apt, the tools that miss a package name it.
install_system_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2

create_venv() {
  "$base_python" -c 'import ensurepip, os, sysconfig
assert os.path.exists(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    install_system_packages python3 python3-dev python3-venv
  "$base_python" -c 'import sys
if not (3, 11) <= sys.version_info < (3, 15):
    sys.exit("Broadhead needs CPython 3.11 to 3.14. Name one in BROADHEAD_PYTHON.")'
  "$base_python" -m venv "$venv"
}

# Installs a dependency group of pyproject.toml, and any further arguments for pip.
install_python_group() {
  local stamp=$venv/.installed-$1
  cmp -s "$root/pyproject.toml" "$stamp" && return
  "$python" -m pip install -q 'pip>=25.1'
  "$python" -m pip install -q --group "$root/pyproject.toml:$1" "${@:2}"
  cp "$root/pyproject.toml" "$stamp"
} >&2

# The environment imports python/ in place, and CMake puts the native module there.
build_broadhead() {
  install_system_packages ca-certificates ccache cmake g++ ninja-build tzdata \
    libpcre2-dev libsimdjson-dev libssl-dev zlib1g-dev
  [[ -x $python ]] || create_venv
  install_python_group build --editable "$root" -C wheel.cmake=false -C editable.mode=inplace
  [[ -f $build/build.ninja ]] ||
    cmake -S "$root" -B "$build" --preset "$preset" "-DPython_EXECUTABLE=$python"
  # The presets share the module's path, so a change of preset has to link it again.
  if [[ $(cat "$venv/.preset" 2>/dev/null) != "$preset" ]]; then
    rm -f "$root/python/broadhead/_core$("$python" -c \
      'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')"
    echo "$preset" >"$venv/.preset"
  fi
  cmake --build "$build" --parallel "$(nproc)" | sed '/^ninja: no work\|Re-checking globbed/d'
} >&2

# The S3 tests run against SeaweedFS, and are skipped without it.
install_s3_server() {
  local prefix=$root/build/seaweedfs
  PATH=$PATH:$prefix/bin
  if ! command -v weed >/dev/null && command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$prefix" -c conda-forge seaweedfs ||
      echo "SeaweedFS could not be installed."
  fi
} >&2

# Replaces this script with the environment's Python.
exec_python() {
  if [[ $preset == sanitizers ]]; then
    # CPython is not built with the sanitizer and frees little at exit, and Arrow's own allocator
    # would hide overruns.
    LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)"
    export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1
    export ARROW_DEFAULT_MEMORY_POOL=system
  elif [[ $preset == thread-sanitizer ]]; then
    LD_PRELOAD=$(c++ -print-file-name=libtsan.so)
    export LD_PRELOAD ARROW_DEFAULT_MEMORY_POOL=system
    export TSAN_OPTIONS="halt_on_error=1 suppressions=$root/tests/thread_sanitizer.supp"
  fi
  exec "$python" "$@"
}
