# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# The applier's part for a change that takes effect only at boot. resume-plan starts the applier again after it.

pending_plan=/var/lib/lokomotive/pending-plan.json

needs_reboot() { [[ " $restarts " == *' reboot.target '* ]]; }
sets_kernel() { [[ " ${changed[*]} ${removed[*]}" =~ \ /etc/(sysctl\.(conf|d/)|modules-load\.d/) ]]; }

# kernel_settings [staged]: the sysctls and modules that the node's files name, now or once the plan is written.
kernel_settings() {
  local path files=(/dev/null)
  for path in /etc/sysctl.conf /etc/{sysctl,modules-load}.d/*.conf; do
    if [[ -f $path && (-z ${1:-} || " ${changed[*]} ${removed[*]} " != *" $path "*) ]]; then files+=("$path"); fi
  done
  for path in "$work"/new/etc/{sysctl.conf,{sysctl,modules-load}.d/*.conf}; do
    if [[ -f $path && -n ${1:-} ]]; then files+=("$path"); fi
  done
  sed --separate --quiet --regexp-extended 's/^\s*-?([^#;=[:space:]][^=[:space:]]*).*/\1/p' "${files[@]}"
}

# reboot_if_dropped BEFORE AFTER: the kernel keeps a value, or a module, that no file names any more.
reboot_if_dropped() {
  local name
  while read -r name; do
    if [[ -n $name && $'\n'$2$'\n' != *$'\n'"$name"$'\n'* ]]; then restarts+=' reboot.target' && return; fi
  done <<<"$1"
}

stage_reboot() {
  local before after
  sets_kernel || return 0
  before=$(kernel_settings) after=$(kernel_settings staged)
  reboot_if_dropped "$before" "$after"
}

reboot_and_exit() {
  reboot_in 3
  echo "${NODE_NAME:-$HOSTNAME} is rebooting, so that its changed files take effect"
  # The lock in etcd lapses by itself, by when this member is visibly down.
  turn_at=''
  exit 0
}

begin_reboot() {
  chmod 600 "$work/plan.json"
  must "keep the plan" copy_whole "$work/plan.json" "$pending_plan"
  must "record the change" set_state root 'del(.failure) | .change.reboot = {$hash, $bootId, $mustServe, $wasReady, $obstacle}' \
    --arg hash "$hash" --arg bootId "$(</proc/sys/kernel/random/boot_id)" --argjson mustServe "$must_serve" \
    --argjson wasReady "$was_ready" --arg obstacle "$revert_obstacle"
  set_state boot 'del(.failure)'
  reboot_and_exit
}

# Succeeds if this plan's files are written and the node has booted since, and sets what the rest of the change needs.
resume_after_reboot() {
  local record boot_id
  [[ $unfinished == *'"reboot":{'* ]] || return 1
  record=$(jq --raw-output --arg hash "$hash" '. as $change | .reboot | select(.hash == $hash)
    | .bootId, .mustServe, .wasReady, .obstacle, ($change | .toggled, .restarts | join(" ")), $change.paths[]' <<<"$unfinished") ||
    give_up false "cannot read the node's state, so $outcome"
  [[ -n $record ]] || return 1
  { read -r boot_id && read -r must_serve && read -r was_ready && read -r revert_obstacle && read -r toggled && read -r restarts; mapfile -t changed; } <<<"$record"
  if [[ $boot_id == "$(</proc/sys/kernel/random/boot_id)" ]]; then reboot_and_exit; fi
  has_rebooted=true
}
