#!/bin/bash
# Makes a machine's disk from the shared root (less /usr, which is mounted) and, if given, a store of loaded images.
set -euo pipefail
root=$1 disk=$2 store=${3:-}

mkdir -p "$disk/usr"
find "$root" -mindepth 1 -maxdepth 1 ! -name usr -exec cp --archive --target-directory "$disk" {} +
chown --reference "$root" "$disk"
chmod 755 "$disk"
[[ -n $store ]] || exit 0

# Layers never change, so all machines share them, on disk and in memory. The daemons' own records are copied.
cp --archive --link "$store"/{docker,containerd} "$disk/var/lib/"
cd "$store"
find docker containerd \( -name diff -o -name snapshots -o -name blobs \) -prune -o -type f \
  -exec cp --archive --parents --remove-destination --target-directory "$disk/var/lib" {} +
