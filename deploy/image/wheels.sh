#!/bin/sh
# wheels.sh SOURCE WHEELS [PIP OPTIONS]: wheels of Edgewise and its dependencies, compiled where none is published.
set -eu
source=$1 wheels=$2
shift 2
pip wheel --quiet --constraint "$source/constraints.txt" --wheel-dir "$wheels" "$@" "$source"
