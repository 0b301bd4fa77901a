# shellcheck shell=bash disable=SC2034
# What update-os and confirm-os share.
# shellcheck source=assets/scripts/common.sh
source "${BASH_SOURCE%/*}/common.sh"

# A worker has no peers to ask.
await_turn() { :; }
end_turn() { :; }
if [[ $NODE_ROLE == controller ]]; then
  # shellcheck source=assets/scripts/guard.sh
  source "$scripts/guard.sh"
fi

running=$(sed --quiet --regexp-extended 's/^VERSION_ID="?([^"]*)"?$/\1/p' /etc/os-release)

# os KEY: prints one of these from the node's state, or nothing.
#   request   the arguments of the last `update-os begin`
#   staged    the release that the next boot is to bring, until the node is ready on it or has returned to the former
#   trial     what the node must reach for that release to be kept: ready, serving or nothing
#   failure   why it was not kept
os() { state root ".os.$1 // \"\""; }
