#!/bin/sh
# Usage: fetch_library.sh benchmark DESTINATION
#        fetch_library.sh source DESTINATION PACKAGE
#        fetch_library.sh gmp DESTINATION DEBIAN_ARCH TRIPLET
#        fetch_library.sh openssl DESTINATION DEBIAN_ARCH
# Gets what a static or cross build needs from the system's own apt repositories. It works in a
# private apt state, so it needs no root and adds no architecture to the system.
set -eu
library=$1 destination=$2

if ! command -v apt-get >/dev/null; then
  echo "Without apt, $library cannot be fetched. Set BENCHMARK_SOURCE to Google Benchmark's" \
    "source tree, and GMP_PREFIX to a folder with the target's include/ and lib/." >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache" "$work/sources" "$work/result"

private_apt() {
  (cd "$work" && apt-get -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
    -o Dir::State::Status=/dev/null -o APT::Sandbox::User="$(id -un)" \
    -o Acquire::Languages=none "$@")
}

# Unpacks a package's upstream source into $work/source.
fetch_source() {
  eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
  for file in "$list" "$parts"*.list "$parts"*.sources; do
    [ -f "$file" ] || continue
    sed -e '/^deb-src/d' -e 's/^deb\([[:space:]]\)/deb-src\1/' -e 's/^Types:.*/Types: deb-src/' \
      "$file" >"$work/sources/$(basename "$file")"
  done
  set -- "$1" -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/sources"
  name=$1
  shift
  # Repositories of other vendors may have no sources.
  private_apt "$@" update 2>"$work/log" || true
  download() { rm -f "$work/$name"_* && private_apt "$@" --download-only >>"$work/log" 2>&1; }
  # A mirror may list a security update before it has the files.
  download "$@" source "$name" ||
    download "$@" source "$name/$(. /etc/os-release && echo "$VERSION_CODENAME")" || {
    cat "$work/log" >&2
    echo "apt could not fetch the source of $name. Check the network, and try again." >&2
    exit 1
  }
  mkdir "$work/source"
  tar -xf "$work/$name"_*.orig.tar.?z -C "$work/source" --strip-components=1
}

# Unpacks a package for some architecture into $work/package.
fetch_package() {
  name=$1
  set -- -o APT::Architecture="$2" -o APT::Architectures="$2"
  private_apt "$@" update 2>/dev/null || true
  private_apt "$@" download "$name" 2>/dev/null || return
  dpkg-deb -x "$work/$name"_*.deb "$work/package"
}

# Ubuntu's usual mirrors carry no Arm packages. Plain C is quick to build, and enough for an oracle.
build_gmp() {
  fetch_source gmp
  # The distributions remove the manual, which configure expects.
  mkdir -p "$work/source/doc"
  echo 'all install:' >"$work/source/doc/Makefile.in"
  (cd "$work/source" && unset CFLAGS CXXFLAGS LDFLAGS MAKEFLAGS &&
    ./configure --host="$1" --disable-shared --disable-assembly CC="${CC:-$1-gcc}" \
      CC_FOR_BUILD="${CC_FOR_BUILD:-cc}" &&
    make -j"${JOBS:-1}") >"$work/log" 2>&1 || { tail -20 "$work/log" >&2; exit 1; }
  mv "$work/source" "$work/package"
}

case $library in
  benchmark)
    fetch_source benchmark
    mv "$work/source/include" "$work/source/src" "$work/result"
    ;;
  source)
    fetch_source "$3"
    rmdir "$work/result"
    mv "$work/source" "$work/result"
    ;;
  gmp)
    fetch_package libgmp-dev "$3" || build_gmp "$4"
    mkdir "$work/result/include" "$work/result/lib"
    find "$work/package" \( -name gmp.h -o -name gmpxx.h \) -exec cp {} "$work/result/include" \;
    find "$work/package" -name libgmp.a -exec cp {} "$work/result/lib" \;
    ;;
  openssl)
    fetch_package libssl-dev "$3" || { echo "apt has no libssl-dev for $3." >&2; exit 1; }
    cp "$work"/package/usr/lib/*/libcrypto.a "$work/result"
    ;;
esac
mkdir -p "$(dirname "$destination")"
rm -rf "$destination"
mv "$work/result" "$destination"
