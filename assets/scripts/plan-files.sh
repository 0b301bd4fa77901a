# shellcheck shell=bash disable=SC2154,SC2016
# The applier's part for files. Each list passes through a file, so that a command which fails cannot make it empty.

# The files that the last change replaced or removed, under their own paths.
previous=/var/lib/lokomotive/previous
# What lay at a path before a plan first named it.
originals=/var/lib/lokomotive/originals
# Flatcar's own /etc.
factory=/usr/share/flatcar

is_changed() { [[ " ${changed[*]} " == *" $1 "* ]]; }
exists() { [[ -e $1 || -L $1 ]]; }

# Fills `found` with the mode, owner and hash of each file that is given.
inspect() {
  local line
  (($# > 0)) || return 0
  stat --printf '%a %u:%g\t%n\0' -- "$@" >"$work/list"
  while IFS= read -r -d '' line; do found[${line#*$'\t'}]=${line%%$'\t'*}; done <"$work/list"
  sha512sum --zero -- "$@" >"$work/list"
  while IFS= read -r -d '' line; do found[${line:130}]+=" ${line:0:128}"; done <"$work/list"
}

# Fills `changed`, `removed`, `claimed` and `restarts`, and holds each new file in the work folder.
stage_files() {
  local path mode owner digest content units is_new staged present=()
  local -A found
  plan --join-output --argjson unfinished "$unfinished" '($applied[0].paths + $unfinished.paths) as $ours | .files[]
    | [.path, .mode, .owner, .sha512, .content, (.restarts | join(" ")), (.path | IN($ours[]) | not | tostring)]
    | join("\u001f") + "\u0000"' >"$work/files"
  while IFS=$'\x1f' read -r -d '' path _; do
    if [[ -f $path ]]; then present+=("$path"); fi
  done <"$work/files"
  inspect "${present[@]}"

  while IFS=$'\x1f' read -r -d '' path mode owner digest content units is_new; do
    if [[ $is_new == true ]]; then claimed+=("$path"); fi
    if [[ ${found[$path]:-} == "$mode $owner $digest" ]]; then continue; fi
    staged=$work/new$path
    mkdir -p "${staged%/*}"
    base64 --decode <<<"$content" >"$staged"
    [[ $(sha512sum <"$staged") == "$digest  -" ]] || give_up false "$path does not match its hash, so $outcome"
    chown "$owner" "$staged"
    chmod "$mode" "$staged"
    changed+=("$path")
    restarts+=" $units"
  done <"$work/files"

  plan --join-output --argjson unfinished "$unfinished" '($applied[0].paths + $unfinished.paths | unique) - [.files[].path]
    | .[] | "\(.)\u001f\($applied[0].restarts[.] // [] | join(" "))\u0000"' >"$work/list"
  while IFS=$'\x1f' read -r -d '' path units; do
    removed+=("$path")
    restarts+=" $units"
    # Scripts that read the staged settings must not fall back to the node's.
    if [[ $path == /etc/lokomotive/*.env ]]; then install -D /dev/null "$work/new$path"; fi
  done <"$work/list"
}

# mirror FROM TO: TO becomes a copy of FROM, or absent like it.
mirror() {
  if exists "$1"; then must "write $2" copy_whole "$1" "$2"; else rm -f "$2" "$(beside "$2")"; fi
}

save_files() {
  local path
  # An unfinished change of 0.2.0 has no list of its files, which would pass for the system's.
  if [[ $unfinished == null || $unfinished == *'"paths":'* ]]; then
    for path in "${claimed[@]}"; do
      if [[ $path != /@(etc|opt)/@(lokomotive|kubernetes)/* ]]; then mirror "$path" "$originals$path"; fi
    done
  fi
  [[ $unfinished == null ]] || return 0
  rm -rf "$previous"
  must "make $previous" install --directory --mode 700 "$previous" "$originals"
  for path in "${changed[@]}" "${removed[@]}"; do
    if exists "$path"; then mirror "$path" "$previous$path"; fi
  done
}

# The first boot saved no originals, so Flatcar's copy stands in.
reset_file() {
  if exists "$originals$1"; then mirror "$originals$1" "$1"; else mirror "$factory$1" "$1"; fi
}

remove_leftovers() {
  local path leftovers=()
  [[ $unfinished != null ]] || return 0
  jq --join-output '.paths[]? + "\u0000"' <<<"$unfinished" >"$work/list"
  while IFS= read -r -d '' path; do leftovers+=("$(beside "$path")"); done <"$work/list"
  rm -f "${leftovers[@]}"
}

write_files() {
  local path
  remove_leftovers
  for path in "${changed[@]}"; do mirror "$work/new$path" "$path"; done
  for path in "${removed[@]}"; do reset_file "$path"; done
  after_files
}

put_files_back() {
  local path
  for path in "${changed[@]}" "${removed[@]}"; do mirror "$previous$path" "$path"; done
}
