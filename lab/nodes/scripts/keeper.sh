#!/bin/bash
# Makes a lab's cgroup and folder, and removes them, with every process in the cgroup, when its standard input closes.
# That happens however the lab's owner ends. Namespaces and mounts go with their last process.
set -u
cgroup=$1 folder=$2
trap '' INT TERM HUP PIPE

# The lock tells other labs that this one is alive.
mkdir -p "$cgroup" "$folder" || exit
exec {lock}<"$folder"
flock --nonblock "$lock" || exit 0
echo "$cgroup" >"$folder/cgroup"
echo ready
cat >/dev/null

while [[ -d $cgroup ]]; do
  echo 1 >"$cgroup/cgroup.kill" || exit
  find "$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.1
done
rm -rf --one-file-system "$folder"
