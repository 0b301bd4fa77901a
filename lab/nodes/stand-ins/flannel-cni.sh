#!/bin/bash
# Stands in for flannel's CNI plugin: hands the node's pod range to the real bridge and host-local plugins.
set -euo pipefail

if [[ $CNI_COMMAND == VERSION ]]; then
  echo '{"cniVersion":"1.0.0","supportedVersions":["0.3.0","0.3.1","0.4.0","1.0.0"]}'
  exit
fi
if [[ ! -e /run/flannel/subnet.env ]]; then
  [[ $CNI_COMMAND != DEL ]] || exit 0
  echo '{"code":11,"msg":"flanneld has not written /run/flannel/subnet.env"}'
  exit 1
fi

set -a
# shellcheck source=/dev/null
source /run/flannel/subnet.env
jq '{
  cniVersion, name, type: "bridge", isGateway: true,
  mtu: (env.FLANNEL_MTU | tonumber), ipMasq: (env.FLANNEL_IPMASQ != "true"),
  ipam: {type: "host-local", ranges: [[{subnet: env.FLANNEL_SUBNET}]], routes: [{dst: env.FLANNEL_NETWORK}]}
} + .delegate' | "${CNI_PATH%%:*}/bridge"
