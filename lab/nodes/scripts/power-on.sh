#!/bin/bash
# Runs one machine until it powers off. Start it in new mount namespace, inside the machine's cgroup.
# Its exit status is that of the machine's first process: 129 after a reboot, 130 after a power-off.
set -euo pipefail

# The machine's users may be unable to reach its folder, so give them another way to it.
mount -t tmpfs tmpfs /run
mkdir /run/root
mount --bind "$DISK" /run/root
mount --bind -o ro "$USR" /run/root/usr
cp "$(dirname "$0")/enter-root.sh" /run/

# Owners can only be mapped from outside, so a placeholder makes the namespaces first.
coproc placeholder { exec unshare --user --net sh -c 'echo made; exec sleep infinity'; }
read -r <&"${placeholder[0]}"
# shellcheck disable=SC2154
holder=$placeholder_PID
for map in uid_map gid_map; do echo "0 $FIRST_HOST_ID 65536" >"/proc/$holder/$map"; done

# After a power cut the kernel takes a moment to remove the last boot's link.
nsenter --net="$FABRIC" ip link delete "$LINK" 2>/dev/null || true
nsenter --net="$FABRIC" ip link add "$LINK" master "$BRIDGE" up type veth peer name eth0 address "$MAC" netns "$holder"

exec {user}<"/proc/$holder/ns/user" {net}<"/proc/$holder/ns/net"
kill "$holder"
wait "$holder" || true

cd /
nsenter --user="/proc/self/fd/$user" --net="/proc/self/fd/$net" \
  unshare --mount --pid --uts --ipc --cgroup --fork bash /run/enter-root.sh &
wait $!
