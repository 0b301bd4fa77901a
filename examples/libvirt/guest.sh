#!/bin/bash
# guest.sh create|delete, with NAME, MAC and IMAGE in the environment and the Ignition config on standard input.
set -euo pipefail
export LIBVIRT_DEFAULT_URI=qemu:///system
config=$(dirname "$IMAGE")/$NAME.ign

if [[ $1 == create ]]; then
  cat >"$config"
  # Where AppArmor or SELinux confines QEMU, it must be allowed to read the config.
  virt-install --import --noautoconsole --name "$NAME" --memory 4096 --vcpus 2 --osinfo detect=on,require=off \
    --disk "size=20,backing_store=$IMAGE,bus=virtio,serial=root" --network "network=default,model=virtio,mac=$MAC" \
    --qemu-commandline="-fw_cfg name=opt/org.flatcar-linux/config,file=$config"
else
  virsh destroy "$NAME" || true
  virsh undefine "$NAME" --storage vda
  rm -f "$config"
fi
