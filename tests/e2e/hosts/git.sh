#!/bin/sh
set -e
export GIT_AUTHOR_DATE='2020-01-01 00:00Z' GIT_COMMITTER_DATE='2020-01-01 00:00Z'
git config --global user.name A
git config --global user.email a@example.com
git init -q -b main first
for i in $(seq 20); do
    seq "${i}000" >"first/$i"
    git -C first add .
    git -C first commit -qm "commit $i"
done
git -C first gc -q
git clone -q --no-local first second
git -C second fsck
git -C second log --oneline
