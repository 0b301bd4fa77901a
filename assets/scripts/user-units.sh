# shellcheck shell=bash disable=SC2016,SC2034
# How the units of the user's snippets are doing.

user_units=()
read_user_units() { if [[ -e /etc/lokomotive/user-units ]]; then mapfile -t user_units </etc/lokomotive/user-units; fi; }

# judge_units UNIT...: prints the worst as `failed|restarting|starting UNIT`, or nothing if all are well.
# One that a timer or a socket starts is no part of a change, and one that starts for minutes may never mean to end.
judge_units() {
  local uptime
  (($# > 0)) || return 0
  read -r uptime _ </proc/uptime
  systemctl show --property Id,LoadState,ActiveState,SubState,Result,NRestarts,ExecMainStatus,TriggeredBy,InactiveExitTimestampMonotonic -- "$@" |
    awk -v RS= -F '\n' -v uptime="$uptime" '{
      split("", unit)
      for (i = 1; i <= NF; i++) unit[substr($i, 1, index($i, "=") - 1)] = substr($i, index($i, "=") + 1)
      age = uptime - unit["InactiveExitTimestampMonotonic"] / 1e6
      waits = unit["SubState"] ~ /^auto-restart/
      crashed = waits && unit["Result"] != "success"
      # From 200 on, systemd could not even start the program.
      if (unit["LoadState"] ~ /^(bad-setting|error)$/) found["failed"] = unit["Id"]
      else if (unit["TriggeredBy"] != "") next
      else if (unit["ActiveState"] == "failed" || (crashed && unit["ExecMainStatus"] + 0 >= 200 && unit["NRestarts"] + 0 >= 5)) found["failed"] = unit["Id"]
      else if (crashed || (!waits && unit["NRestarts"] + 0 > 0 && age < 10)) found["restarting"] = unit["Id"]
      else if (!waits && unit["ActiveState"] == "activating" && age < 120) found["starting"] = unit["Id"]
    } END {
      split("failed restarting starting", verdicts, " ")
      for (i = 1; i <= 3; i++) if (verdicts[i] in found) { print verdicts[i], found[verdicts[i]]; exit }
    }'
}

# describe_unit VERDICT UNIT
describe_unit() {
  local -A states=([failed]='has failed' [restarting]='keeps failing' [starting]='is still starting')
  local cause
  cause=$(journalctl --boot --lines 30 --output cat --quiet --unit "$2" |
    grep -vE '^(Start(ed|ing)|Stopp(ed|ing)|Failed to start) |: (Failed with result|Scheduled restart|Start request repeated|Consumed )' |
    tail -n 2) || true
  cause=${cause//"$2: "/}
  echo "the unit $2 of your snippets ${states[$1]}${cause:+: ${cause//$'\n'/; }}"
}
