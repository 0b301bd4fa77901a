#!/usr/bin/env bash
# Runs a command in a file system of its own: the host's programs, read-only, and the given volumes.
# Usage, in a new mount namespace: container.sh EMPTY_FOLDER USER_ID [SOURCE:TARGET]... -- COMMAND...
set -euo pipefail

root=$1 user=$2
shift 2

bind() {
  if [[ -d $1 ]]; then mkdir -p "$root$2"; else install -D /dev/null "$root$2"; fi
  mount --rbind "$1" "$root$2"
}

mount -t tmpfs -o mode=755 tmpfs "$root"
for folder in /usr /bin /sbin /lib /lib64; do
  bind "$folder" "$folder"
  mount -o remount,bind,ro "$root$folder"
done
for path in /proc /dev/null /dev/urandom; do bind "$path" "$path"; done
ln -s /proc/self/fd "$root/dev/fd"
ln -s /proc/self/fd/0 "$root/dev/stdin"
mkdir -m 1777 "$root/tmp" "$root/run"
while [[ $1 != -- ]]; do
  bind "${1%:*}" "${1##*:}"
  shift
done
shift

cd "$root"
mkdir host
pivot_root . host
umount --lazy --no-mtab /host
exec setpriv --reuid "$user" --regid "$user" --clear-groups --pdeathsig KILL "$@"
