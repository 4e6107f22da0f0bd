#!/bin/sh
# Packs an sdist, builds a wheel from that, and puts the shared libraries that it needs into it.
#
# usage: cmake/pack.sh FOLDER [flags of python -m build]
set -eu
results=$1
shift
raw=$(mktemp -d)
trap 'rm -rf "$raw"' EXIT

# MPI must be the machine's own, so no wheel carries one.
python -m build --outdir "$raw" -Ccmake.define.NUMKILN_MPI=OFF "$@" "$(dirname "$0")/.."
python -m auditwheel repair --wheel-dir "$results" "$raw"/*.whl
mv "$raw"/*.tar.gz "$results"
