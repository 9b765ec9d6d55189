#!/bin/sh
if [ "$(id -u)" = 0 ]; then
    chown nobody .
    exec setpriv --reuid=nobody --regid=nogroup --clear-groups sh "$0"
fi
# shellcheck source=tests/e2e/hosts/server.sh
. "$HERE/server.sh"
for folder in /usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done
export PGHOST="$PWD" PGDATABASE=postgres

initdb --no-sync --auth=trust data >/dev/null
serve postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off -c log_min_messages=panic
await pg_isready
pgbench -i -q 2>/dev/null
pgbench -n -c 4 -t 100 | grep processed
psql -Atc 'SELECT count(*) FROM pgbench_history'
count_threads
