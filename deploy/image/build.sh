#!/bin/sh
# build.sh SOURCE WHEELS PREFIX: all that the image holds. It needs no container engine, so the tests run it too.
set -eu
umask 022
source=$1 wheels=$2 prefix=$3

python3 -m venv --without-pip "$prefix/venv"
pip --python "$prefix/venv/bin/python" install --quiet --no-index --find-links "$wheels" edgewise
find "$prefix/venv/lib" -type d -name tests -prune -exec rm -r {} +

install -D --mode 755 "$source/deploy/image/edgewise.sh" "$prefix/bin/edgewise"
install --mode 644 "$source/deploy/image/environment.sh" "$prefix"

# Built in the builder's own cache, which keeps the downloads for the next build. The image gets only the result.
networks=$("$prefix/venv/bin/python" -P -m edgewise.networks --profile "${PROFILE:=full}")
echo "$networks" | xargs --delimiter '\n' install -D --mode 644 --target-directory "$prefix/networks"

. "$prefix/environment.sh"
NUMBA_CACHE_DIR=$prefix/kernels "$prefix/venv/bin/python" -P "$source/deploy/image/warm_up.py" "$PROFILE"
