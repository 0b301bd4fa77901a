# shellcheck shell=bash disable=SC2154,SC2016
# The applier's part for images: it pulls the new ones before any change, and removes our old ones after.

# containerd learns of new credentials only after the change. In a variable, they are on no command line.
ensure_pod_image() {
  local auth='' host=${1%%/*}
  crictl inspecti "$1" >/dev/null 2>&1 && return
  [[ $1 == */* && $host != docker.io && $host == @(*[.:]*|localhost) ]] || host=https://index.docker.io/v1/
  if [[ -n ${DOCKER_CONFIG:-} ]]; then auth=$(jq --raw-output --arg host "$host" '.auths[$host].auth // ""' "$DOCKER_CONFIG/config.json"); fi
  CRICTL_AUTH=$auth crictl pull "$1"
}

# The runtimes trust a new CA only after the change, and its images may lie behind that CA.
new_certificates() { compgen -G "$work/new/etc/ssl/certs/*.pem"; }

# Docker reads a registry's own folder for each pull.
ensure_docker_image_with_new_certificates() {
  local code=0 file=/etc/docker/certs.d/${1%%/*}/lokomotive.crt
  awk 1 "$work"/new/etc/ssl/certs/*.pem | install -D --mode 644 /dev/stdin "$file"
  ensure_docker_image "$1" || code=$?
  rm "$file"
  return "$code"
}

# By way of Docker, since ctr takes a password only on its command line.
ensure_pod_image_with_new_certificates() {
  ensure_pod_image "$1" && return
  ensure_docker_image_with_new_certificates "$1" &&
    docker save "$1" | ctr --namespace k8s.io images import - >/dev/null && remove_image "$1"
}

# As the node's files name them.
docker_images() {
  local file files=()
  for file in /etc/kubernetes/kubelet.env /etc/lokomotive/{node,etcd-wrapper}.env; do
    if [[ -f $file ]]; then files+=("$file"); fi
  done
  sed -nE 's/^(KUBELET|KUBECTL|ETCD)_IMAGE="?([^"]+)"?$/\2/p' "${files[@]}"
}

pull_images() {
  local image images variant=''
  # A pull that was cut off leaves one.
  if compgen -G '/etc/docker/certs.d/*/lokomotive.crt' >/dev/null; then rm /etc/docker/certs.d/*/lokomotive.crt; fi
  if new_certificates >/dev/null; then variant=_with_new_certificates; fi
  if [[ -s $work/new/root/.docker/config.json ]]; then export DOCKER_CONFIG=$work/new/root/.docker; fi
  last_images=$(docker_images)
  images=$(plan '.images.docker[]')
  must "record the change" set_state root '.images = (.images + [$images | scan("\\S+")] | unique)' --arg images "$last_images $images"
  for image in $images; do must "pull $image" "ensure_docker_image$variant" "$image"; done
  images=$(plan '.images.pods[]')
  for image in $images; do must "pull $image" "ensure_pod_image$variant" "$image"; done
}

remove_image() {
  local answer
  answer=$(docker image rm "$1" 2>&1) || [[ $answer == *'No such image'* ]]
}

# The kubelet collects only containerd's images. Those of the last plan stay, for a revert, and so do the user's.
remove_old_images() {
  local image images
  images=$(docker_images)
  images=$(state root '.images - [$wanted | scan("\\S+")] | .[]' --arg wanted "$images $last_images")
  for image in $images; do
    # One that cannot go now, as when a container uses it, is tried again after the next plan.
    if remove_image "$image"; then set_state root '.images -= [$image]' --arg image "$image"; fi
  done
}
