#!/bin/sh
# wheels.sh SOURCE WHEELS: a wheel of Edgewise and of each dependency, compiled here where none is published.
set -eu
pip wheel --quiet --constraint "$1/constraints.txt" --wheel-dir "$2" "$1"
