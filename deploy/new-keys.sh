#!/bin/sh
# Adds the keys that deploy/.env lacks, at random. Compose reads that file, and `kubectl create secret` takes it.
set -eu
umask 077
file=${1:-$(dirname "$0")/.env}
touch "$file"
[ -z "$(tail -c 1 "$file")" ] || echo >>"$file" # an editor may have left the last line open
for name in WRITE_KEYS READ_KEYS METRICS_KEY POSTGRES_PASSWORD QDRANT_KEY S3_ACCESS_KEY S3_SECRET_KEY \
    GRAFANA_PASSWORD; do
    grep -q "^$name=" "$file" || echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')" >>"$file"
done
