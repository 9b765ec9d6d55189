#!/bin/sh
# shellcheck source=tests/e2e/hosts/server.sh
. "$HERE/server.sh"
ask() { redis-cli -h 127.0.0.1 -p "$PORT" "$@"; }
is_saved() { ask info persistence | grep -q rdb_bgsave_in_progress:0; }

serve redis-server --bind 127.0.0.1 --port "$PORT" --logfile log
await ask ping
redis-benchmark -h 127.0.0.1 -p "$PORT" -n 20000 -c 8 -t set,lpush >/dev/null
ask bgsave
await is_saved
ask llen mylist
redis-check-rdb dump.rdb | grep -o 'RDB looks OK'
