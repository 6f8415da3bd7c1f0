#!/bin/sh
# Usage: fetch_rust.sh DIR
# Installs there a Rust that also builds for the other systems which the tests of crates need.
# Debian has no such package, so it takes micromamba or rustup. Without either, those tests are skipped.
set -eu
version=1.94
targets="x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu x86_64-apple-darwin aarch64-apple-darwin
  x86_64-pc-windows-msvc"

[ ! -x "$1/bin/cargo" ] && [ "${NO_INSTALL:-0}" = 0 ] || exit 0
if command -v micromamba >/dev/null; then
  echo "  INSTALL  Rust $version"
  packages=$(for target in $targets; do echo "rust-std-$target=$version"; done)
  micromamba create -q -y --no-deps -c conda-forge -p "$1" rust=$version rust-src=$version $packages
elif command -v rustup >/dev/null; then
  echo "  INSTALL  Rust $version"
  export RUSTUP_HOME="$1/rustup"
  rustup -q toolchain install $version --no-self-update --profile minimal -c clippy,rust-src \
    -t "$(echo $targets | tr ' ' ,)"
  ln -s "$(rustup run $version rustc --print sysroot)/bin" "$1/bin"
fi
