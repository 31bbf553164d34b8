#!/bin/sh
# Join the Docker socket's group, whose id differs from host to host, and then drop root for good.
set -eu

[ "$(id -u)" = 0 ] || exec "$@"

socket=/var/run/docker.sock
groups=--clear-groups
if [ -S "$socket" ]; then
  groups=--groups=$(stat -c %g "$socket")
fi
exec setpriv --reuid=10001 --regid=10001 "$groups" --no-new-privs "$@"
