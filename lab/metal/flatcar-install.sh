#!/bin/bash
# Stands in for flatcar-install: it writes an image over the disk, and puts the Ignition config on the OEM partition.
# The image comes from the block device $RELEASE_IMAGE rather than from the mirror.
set -euo pipefail
echo "flatcar-install $*" >>/run/calls

while getopts d:C:V:B:b:i: option; do
  case $option in
    d) disk=$OPTARG ;;
    i) config=$OPTARG ;;
    C | V | B | b) ;;
    *) exit 2 ;;
  esac
done

dd "if=$RELEASE_IMAGE" "of=$disk" bs=1M conv=fsync status=none
# udev holds the disk for a moment after a write.
flock "$disk" blockdev --rereadpt "$disk"
udevadm settle
oem=$(mktemp --directory)
mount "$(blkid --cache-file /dev/null --output device --match-token LABEL=OEM "$disk"p*)" "$oem"
cp "$config" "$oem/config.ign"
umount "$oem"
