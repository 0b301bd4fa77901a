# shellcheck shell=bash
# Sourced by the other scripts: the node's settings and facts, and what several of them do.
set -euo pipefail
shopt -s inherit_errexit extglob
# A plan's own scripts run from where apply-plan has unpacked them.
scripts=${BASH_SOURCE%/*}
PATH=$scripts:$PATH

# shellcheck source=assets/scripts/state.sh
source "$scripts/state.sh"

# shellcheck source=/dev/null
source /etc/lokomotive/node.env
if [[ -f /run/lokomotive/facts.env ]]; then
  # shellcheck source=/dev/null
  source /run/lokomotive/facts.env
fi
if [[ -r /etc/lokomotive/proxy.env ]]; then
  set -a
  # shellcheck source=/dev/null
  source /etc/lokomotive/proxy.env
  set +a
fi

# Matches the status of a machine whose Node is Ready, and may have pods.
# shellcheck disable=SC2034
past_node='"stage":"(add-ons|units|manifests|removal|rotation|backups|ready)"'

# Which keys this node uses and trusts: see components/node/roots.ts.
# shellcheck disable=SC2034
roots_file=/etc/lokomotive/roots.json

fail() {
  echo "error: $*" >&2
  exit 1
}

# try WHAT COMMAND...: silent, or fails with the command's last line.
try() {
  local output
  output=$("${@:2}" 2>&1) || fail "cannot $1: ${output##*$'\n'}"
}

# retry_until DEADLINE PAUSE COMMAND...: DEADLINE is a value of $SECONDS.
retry_until() {
  local deadline=$1 pause=$2
  shift 2
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep "$pause"
  done
}

# lock_node SECONDS: until the script ends, nothing else changes or restarts what runs on this node.
lock_node() { exec 9>/run/lokomotive/apply.lock && flock --wait "$1" 9; }

# Sets `status`.
is_serving() { status=$(node-status 2>/dev/null) && [[ $status == *'"serving":true'* ]]; }

# reboot_in SECONDS
reboot_in() { systemd-run --quiet --on-active="$1" --timer-property=AccuracySec=100ms systemctl reboot; }

# kube_api PATH [CURL OPTION...]
kube_api() {
  curl --silent --show-error --fail --noproxy '*' --connect-timeout 3 --max-time 10 \
    --cacert /etc/kubernetes/pki/ca.crt --cert "$API_CLIENT_CERTIFICATE" --key "$API_CLIENT_KEY" \
    "${@:2}" "$API_URL$1"
}

# wait_for_api PATH: for up to ten minutes. One curl makes every try, since starting it is what costs CPU.
wait_for_api() {
  kube_api "$1" --retry 600 --retry-delay 1 --retry-max-time 600 --retry-all-errors >/dev/null 2>&1
}

# ensure_docker_image IMAGE
ensure_docker_image() {
  docker image inspect "$1" >/dev/null 2>&1 || docker pull --quiet "$1"
}

# kubectl KUBECONFIG ARGUMENT...: Flatcar has none of its own.
kubectl() {
  docker run --rm --log-driver none --network host --volume /etc/kubernetes:/etc/kubernetes:ro \
    --mount type=bind,src=/var/lib/kubelet/pki,dst=/var/lib/kubelet/pki,ro \
    --mount type=bind,src=/var/lib/kubelet/kubeconfig,dst=/var/lib/kubelet/kubeconfig,ro \
    "$KUBECTL_IMAGE" --kubeconfig "$@"
}

# has_sha256 FILE DIGEST
has_sha256() { [[ $(sha256sum <"$1") == "$2  -" ]]; }

# download WHAT URL SHA256 FILE
download() {
  curl --silent --show-error --fail --location --globoff --retry 3 --connect-timeout 10 \
    --speed-limit 1000 --speed-time 60 --output "$4" --url "$2" || fail "cannot download $1 from $2"
  has_sha256 "$4" "$3" || fail "the download of $1 from $2 does not have the expected SHA-256"
}

# Filters text that leaves the node: tokens, passwords in URLs and anything long enough to be a key.
# A long line loses its middle, since the cause often comes last.
redact() {
  sed -E -e 's/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/[token]/g' \
    -e 's#(://)[^/@[:space:]]+@#\1[credentials]@#g' \
    -e 's#(https?://[^?[:space:]]+)\?[^"[:space:]]+#\1#g' \
    -e 's#[A-Za-z0-9+/]{60,}=*#[data]#g' | tr -d '\000-\010\013-\037' |
    sed -E 's/^(.{400}).{6,}(.{300})$/\1 ... \2/'
}
