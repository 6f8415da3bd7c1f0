#!/bin/sh
# Usage: fetch_go.sh DIR
# Installs a newer Go there if the system's lacks crypto/ecdh, as Debian 12's does.
set -eu
version=1.22.12

[ ! -x "$1/bin/go" ] && [ "${NO_INSTALL:-0}" = 0 ] || exit 0
[ ! -d "$(go env GOROOT)/src/crypto/ecdh" ] || exit 0
echo "  INSTALL  Go $version"
module=golang.org/toolchain@v0.0.1-go$version.$(go env GOHOSTOS)-$(go env GOHOSTARCH)
(cd / && go mod download "$module")
rm -rf "$1"
cp -r --no-preserve=mode "$(go env GOMODCACHE)/$module" "$1"
chmod +x "$1"/bin/* "$1"/pkg/tool/*/*
