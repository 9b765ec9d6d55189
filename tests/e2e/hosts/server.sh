# shellcheck shell=sh
set -e

# serve COMMAND...: runs it until the script ends.
serve() {
    "$@" &
    server=$!
    trap 'kill $server; wait $server || true' EXIT
}

count_threads() {
    grep Threads "/proc/$server/status"
}

# await COMMAND...: until it works, for as long as the server lives.
await() {
    until "$@" >/dev/null 2>&1; do
        kill -0 "$server"
        sleep 0.1
    done
}
