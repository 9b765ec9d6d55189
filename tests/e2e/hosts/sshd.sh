#!/bin/sh
# Before login, its child runs under a seccomp allow-list.
# shellcheck source=tests/e2e/hosts/server.sh
. "$HERE/server.sh"
log_in() {
    ssh -F none -i key -p "$PORT" -o BatchMode=yes -o StrictHostKeyChecking=no \
        -o UserKnownHostsFile=/dev/null -o IdentitiesOnly=yes -o LogLevel=error 127.0.0.1 "$@"
}

[ "$(id -u)" != 0 ] || mkdir -p /run/sshd
ssh-keygen -q -t ed25519 -N '' -f key
serve /usr/sbin/sshd -D -f /dev/null -E "$PWD/log" -h "$PWD/key" -o "ListenAddress=127.0.0.1:$PORT" \
    -o "AuthorizedKeysFile=$PWD/key.pub" -o AuthenticationMethods=publickey -o StrictModes=no \
    -o PidFile=none -o 'ForceCommand=echo through'
await test -s log
log_in true
count_threads
