# shellcheck shell=bash disable=SC2154,SC2016
# The applier's part for units: it stops, starts and restarts them around a change of files.

# Fills `toggled` with the units to enable or disable, and adds the restarts that an unfinished change still owes.
stage_units() {
  toggled=$(plan --argjson unfinished "$unfinished" \
    '$applied[0].enabled as $old | (.enabled - $old) + ($old - .enabled) + $unfinished.toggled | unique | join(" ")')
  restarts+=" $(jq --raw-output '.restarts // [] | join(" ")' <<<"$unfinished")"
}

# Whether the unit would be there without any plan.
is_system_unit() {
  local template=${1/@*./@.} is_ours
  [[ ! -e /usr/lib/systemd/system/$template ]] || return 0
  is_ours=$(plan --argjson unfinished "$unfinished" --arg unit "$1" --arg template "$template" \
    'any($applied[0].paths[], .files[].path, $unfinished.paths[]?; . == "/etc/systemd/system/" + ($unit, $template))') ||
    give_up false "cannot read the plan, so $outcome"
  [[ $is_ours == false ]]
}

# One that was enabled before a plan named it stays so after.
note_enabled_units() {
  local unit new was
  [[ -n $toggled ]] || return 0
  new=$(plan --argjson unfinished "$unfinished" '.enabled - $applied[0].enabled - ($unfinished.toggled // []) | .[]')
  for unit in $new; do
    if ! is_system_unit "$unit"; then continue; fi
    was=$(systemctl is-enabled "$unit" 2>/dev/null) || true
    must "record the change" set_state root '.wasEnabled[$unit] = ($was != "disabled")' --arg unit "$unit" --arg was "$was"
  done
}

# A template, a unit that does not exist, and one that refuses such orders.
takes_no_orders() {
  [[ $1 == *@.* ]] ||
    systemctl show --property LoadState,RefuseManualStart,RefuseManualStop "$1" | grep -E '^LoadState=[^l]|=yes$' >/dev/null
}

# order UNIT SYSTEMCTL_ARGUMENT...
order() {
  local answer
  answer=$(systemctl "${@:2}" "$1" 2>&1) || takes_no_orders "$1" || give_up false "cannot $2 $1, so $outcome: ${answer##*$'\n'}"
}

# Puts back the links by which Flatcar enables it.
reset_system_unit() {
  local link
  order "$1" disable
  for link in "$factory"/etc/systemd/system/*.{wants,requires}/"$1"; do
    if [[ -L $link ]]; then mirror "$link" "${link#"$factory"}"; fi
  done
}

stop_if_unwanted() {
  local users
  users=$(systemctl show --property WantedBy,RequiredBy,TriggeredBy "$1")
  if [[ -n $users && $users != *=[!$'\n']* ]]; then order "$1" stop; fi
}

old_processes_are_gone() {
  local jobs
  jobs=$(systemctl list-jobs --no-legend) && [[ $jobs != *' restart '* ]]
}

# Never blocking: etcd's start lasts until there is a quorum.
restart_unit() {
  local verb=try-restart limited=("$1")
  if [[ $enabled == *" $1 "* ]]; then
    verb=restart
  elif is_system_unit "$1"; then
    # It may have failed on the file that is now put right. audit-rules is inactive once it has loaded them.
    if [[ $1 == audit-rules.service || $(systemctl is-failed "$1") == failed ]]; then verb=restart; fi
    # Flatcar lets Docker start three times a minute, and it restarts with containerd.
    if [[ $1 == @(docker|containerd).service ]]; then limited+=(docker.service docker.socket); fi
  else
    limited=()
  fi
  ((${#limited[@]} == 0)) || systemctl reset-failed "${limited[@]}" 2>/dev/null || true
  order "$1" "$verb" --no-block
}

# switch RECORD COMMAND: RECORD is a JSON file with the list of units to be enabled, and COMMAND changes the files.
switch() {
  local unit api_server enabled was_enabled released=()
  local -A is_restarted=([reboot.target]=later)
  enabled=" $(jq --raw-output '.enabled | join(" ")' "$1") "
  api_server=$(pgrep --oldest --exact kube-apiserver || true)
  # While their files still exist, or systemd would neither disable nor stop them.
  for unit in $toggled; do
    if [[ $enabled == *" $unit "* ]]; then continue; fi
    if is_system_unit "$unit"; then
      was_enabled=$(state root '.wasEnabled[$unit]' --arg unit "$unit")
      if [[ $was_enabled != true ]]; then released+=("$unit"); fi
    else
      order "$unit" disable --now
    fi
  done
  for unit in "${released[@]}"; do reset_system_unit "$unit"; done
  "$2"
  if ! is_changed /etc/kubernetes/manifests/kube-apiserver.yaml; then api_server=''; fi
  if [[ $status =~ $past_node ]]; then
    # A restarted kubelet would kill the old API server at once, before the balancer has let go of it.
    if [[ -n $api_server ]] && retry_until $((SECONDS + 200)) 0.5 test ! -e "/proc/$api_server"; then api_server=''; fi
  elif [[ " ${changed[*]} $unfinished" == *[\ \"]/etc/kubernetes/manifests/* ]]; then
    # A kubelet that has not reached the API since its start ends no pod, and holds back the new one of the same name.
    restarts+=" kubelet.service"
  fi
  must "reload systemd" systemctl daemon-reload
  for unit in "${released[@]}"; do stop_if_unwanted "$unit"; done
  for unit in $toggled; do
    if [[ $enabled == *" $unit "* ]]; then order "$unit" enable --now --no-block; fi
  done
  for unit in $restarts; do
    if [[ -n ${is_restarted[$unit]:-} ]]; then continue; fi
    is_restarted[$unit]=true
    restart_unit "$unit"
  done
  retry_until $((SECONDS + 120)) 0.5 old_processes_are_gone || true
  # It would hold the new one's port.
  if [[ -n $api_server ]]; then kill -KILL "$api_server" 2>/dev/null || true; fi
}
