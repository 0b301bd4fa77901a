#!/bin/bash
# Inside a machine's namespaces: mounts the kernel's file systems, and leaves the host's tree behind.
set -euo pipefail

mount --rbind /run/root /run/root
cd /run/root
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup

mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero full random urandom tty; do
  touch "dev/$device"
  mount --bind "/dev/$device" "dev/$device"
done
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd

pivot_root . sysroot
cd /
hash -r
umount --lazy /sysroot
exec /usr/lib/initramfs/init
