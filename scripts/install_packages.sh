#!/bin/sh
# Usage: install_packages.sh NEED...
# Installs the Debian or Ubuntu packages behind the needs that this machine does not meet yet.
# A need written optional:NEED only costs benchmark rows, so going without it is no error.
# With NO_INSTALL=1, or without apt, this only names what is missing.
set -eu
: "${CC:=cc}" "${CXX:=c++}" "${PYTHON:=python3}" "${CLANG:=clang}" "${CARGO:=cargo}"
: "${GOOGLETEST_SOURCE:=/usr/src/googletest}"

has() { command -v "${1%% *}" >/dev/null 2>&1; }
has_library() { # a header and a library, as the C++ compiler finds them
  has "$CXX" && echo "#if !__has_include(<$1>)
#error
#endif" | $CXX -E -x c++ - >/dev/null 2>&1 &&
    { [ -f "$($CXX -print-file-name="lib$2.a")" ] || [ -f "$($CXX -print-file-name="lib$2.so")" ]; }
}

# Sets `packages` to the need's packages, the preferred first, and succeeds if the need is met.
is_met() {
  case $1 in
    compiler) packages=g++; has "$CC" && has "$CXX" ;;
    compiler:*) packages=g++-$(echo "${1#*:}" | tr _ -); has "$CC" && has "$CXX" ;;
    cross:*) packages=g++-${1#*:}; has "${1#*:}-g++" ;;
    python) packages=python3; has "$PYTHON" ;;
    venv) packages=python3-venv; $PYTHON -c 'import ensurepip' 2>/dev/null ;;
    gmp) packages=libgmp-dev; has_library gmpxx.h gmp ;;
    m4) packages=m4; has m4 ;;
    openssl) packages=libssl-dev; has_library openssl/bn.h crypto ;;
    gtest) packages=libgtest-dev; has_library gtest/gtest.h gtest ;;
    gtest-source) packages=googletest; [ -d "$GOOGLETEST_SOURCE/googletest" ] ;;
    benchmark) packages=libbenchmark-dev; has_library benchmark/benchmark.h benchmark ;;
    clang) packages=clang; has "$CLANG" ;;
    # Debian 12's own cargo is too old to fetch a crate without cloning the whole index.
    cargo) packages='cargo-web cargo'; has "$CARGO" ;;
    qemu) packages=qemu-user; has qemu-arm && has qemu-aarch64 && has qemu-x86_64 ;;
    bochs) packages=bochs; has bochs-bin ;;
    # The one display of Debian's Bochs that needs no desktop.
    bochs-term) packages=bochs-term; ! has dpkg || dpkg -s bochs-term >/dev/null 2>&1 ;;
    clang-19) packages=clang-19; has clang-19 ;;
    lld) packages=lld; has ld.lld ;;
    lld-19) packages=lld-19; has ld.lld-19 ;;
    llvm-19 | llvm-mca) packages=llvm-19; has llvm-mca-19 ;;
    ssh) packages=openssh-client; has ssh ;;
    sshd) packages=openssh-server; has sshd || has /usr/sbin/sshd ;;
    certificates) packages=ca-certificates; [ -d /etc/ssl/certs ] || ! has apt-get ;;
    xz) packages=xz-utils; has xz ;;
    libtool) packages=libtool; has libtoolize ;;
    mingw) packages=gcc-mingw-w64-x86-64-win32; has x86_64-w64-mingw32-gcc ;;
    arm-bare) packages=gcc-arm-none-eabi; has arm-none-eabi-gcc ;;
    riscv-bare) packages=gcc-riscv64-unknown-elf; has riscv64-unknown-elf-gcc ;;
    i686) packages=gcc-i686-linux-gnu; has i686-linux-gnu-gcc ;;
    i686-libc) packages=libc6-dev-i386-cross; [ -d /usr/i686-linux-gnu/include/sys ] ;;
    go) packages=golang-go; has go ;;
    powerpc) packages=gcc-powerpc-linux-gnu; has powerpc-linux-gnu-gcc ;;
    powerpc-libc) packages=libc6-dev-powerpc-cross; [ -d /usr/powerpc-linux-gnu/include/sys ] ;;
    llvm) packages=llvm; has llvm-readobj ;;
    pari) packages=pari-gp; has gp ;;
    # gp does without these tables, but more slowly.
    pari-seadata) packages=pari-seadata; ! has dpkg || dpkg -s pari-seadata >/dev/null 2>&1 ;;
    ninja) packages=ninja-build; has ninja ;;
    automake | clang-format | cmake | gdb-multiarch | git | make | meson | nasm | perl | pkg-config | \
      valgrind | wine) packages=$1; has "$1" ;;
    *) echo "install_packages.sh: unknown need $1" >&2; exit 2 ;;
  esac
}

# Sets `required` and `optional` to the packages that are missing. CHOOSE picks among a need's.
survey() {
  choose=$1 required='' optional=''
  shift
  for need; do
    is_met "${need#optional:}" && continue
    package=$($choose $packages)
    case " $required $optional " in *" $package "*) continue ;; esac
    case $need in
      optional:*) optional="$optional${package:+ $package}" ;;
      *) required="$required ${package:-${packages##* }}" ;;
    esac
  done
}
usual_name() { shift $(($# - 1)); echo "$1"; }
first_available() {
  for name; do
    if LC_ALL=C apt-cache policy "$name" | grep -q 'Candidate: [^(]'; then echo "$name"; return; fi
  done
}

give_up() {
  [ -z "$optional" ] || echo "Going without$optional, so some benchmark figures are left out." >&2
  [ -n "$required" ] || exit 0
  echo "Missing:$required. $1" >&2
  echo "On Debian or Ubuntu: sudo apt-get install$required" >&2
  exit 1
}

survey usual_name "$@"
[ -n "$required$optional" ] || exit 0
case ${NO_INSTALL:-0} in 0) ;; *) give_up "NO_INSTALL is set, so nothing was installed." ;; esac
has apt-get || give_up "Install this system's equivalents."

as_root=
if [ "$(id -u)" != 0 ]; then
  has sudo || give_up "Installing needs root, and there is no sudo."
  as_root=sudo
  [ -t 0 ] || as_root='sudo -n'
fi
if [ -t 0 ]; then
  printf 'Install%s with %sapt-get? [Y/n] ' "$required$optional" "${as_root:+sudo }" >&2
  read -r answer || answer=n
  case $answer in '' | [Yy]*) ;; *) give_up "Nothing was installed." ;; esac
fi

# One unreachable repository fails the update, yet the others may hold all that is needed.
$as_root apt-get -qq update || true
survey first_available "$@"
if [ -n "$required$optional" ]; then
  echo "  INSTALL $required$optional"
  $as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install -y --no-install-recommends $required $optional >/dev/null || true
fi
survey usual_name "$@"
give_up "apt-get could not install what is needed."
