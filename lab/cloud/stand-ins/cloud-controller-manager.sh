#!/bin/bash
# Stands in for AWS's cloud controller manager: initialises new Nodes, and deletes those whose instance is gone.
# It works with the pod's service account and the instance's role, and makes the EC2 calls that the real one needs.
set -euo pipefail
# shellcheck source=lab/nodes/stand-ins/kubernetes-api.sh
source /usr/lib/kubernetes-api.sh
trap exit TERM

uninitialized=node.cloudprovider.kubernetes.io/uninitialized

fetch() { curl --silent --show-error --fail --max-time 10 "$@"; }
token=$(fetch --request PUT --header 'X-aws-ec2-metadata-token-ttl-seconds: 21600' \
  "$AWS_EC2_METADATA_SERVICE_ENDPOINT/latest/api/token")
metadata() {
  fetch --header "X-aws-ec2-metadata-token: $token" "$AWS_EC2_METADATA_SERVICE_ENDPOINT/latest/meta-data/$1"
}

region=$(metadata placement/region)
credentials=$(metadata "iam/security-credentials/$(metadata iam/security-credentials/)")
user=$(jq --raw-output '"\(.AccessKeyId):\(.SecretAccessKey)"' <<<"$credentials")
session=$(jq --raw-output .Token <<<"$credentials")

ec2() {
  fetch --aws-sigv4 "aws:amz:$region:ec2" --user "$user" --header "x-amz-security-token: $session" \
    --data "Version=2016-11-15&Action=$1" "$AWS_ENDPOINT_URL_EC2/"
}
describe() { ec2 "DescribeInstances&Filter.1.Name=instance-id&Filter.1.Value.1=$1"; }

# Usage: element NAME XML
element() { [[ $2 =~ \<$1\>([^<]*) ]] && echo "${BASH_REMATCH[1]}"; }

own_instance=$(describe "$(metadata instance-id)")
if [[ $own_instance != *'<key>kubernetes.io/cluster/'* ]]; then
  echo "This instance has no kubernetes.io/cluster/ tag, so the cluster's id is unknown." >&2
  exit 1
fi

# Usage: initialize NODE_NAME INSTANCE_XML NODE_JSON
initialize() {
  local address patch
  ec2 DescribeAvailabilityZones >/dev/null && address=$(element privateIpAddress "$2") || return
  patch=$(jq --arg taint "$uninitialized" --arg region "$region" --arg zone "$(element availabilityZone "$2")" \
    --arg type "$(element instanceType "$2")" '{
      metadata: {resourceVersion: .metadata.resourceVersion, labels: {"node.kubernetes.io/instance-type": $type,
        "topology.kubernetes.io/region": $region, "topology.kubernetes.io/zone": $zone}},
      spec: {taints: .spec.taints | map(select(.key != $taint))}}' <<<"$3")
  merge_patch "/api/v1/nodes/$1" "$patch" || return
  merge_patch "/api/v1/nodes/$1/status" "$(jq --null-input --arg address "$address" \
    --arg name "$(element privateDnsName "$2")" \
    '{status: {addresses: [{type: "InternalIP", address: $address}, {type: "Hostname", address: $name}]}}')"
  echo "Initialised $1."
}

# A failed step is tried again with the Node's next event, or the next watch.
follow_nodes() {
  watch_nodes 10 | jq --unbuffered --raw-output --arg taint "$uninitialized" '
    select(.type != "DELETED") | .object
    | any(.spec.taints[]?; .key == $taint) as $new
    | any(.status.conditions[]?; .type == "Ready" and .status == "True") as $ready
    | select(.spec.providerID and ($new or ($ready | not)))
    | "\(.metadata.name) \(.spec.providerID | split("/")[-1]) \($new) \($ready) \({metadata, spec} | tojson)"' |
    while read -r name instance_id is_new is_ready node; do
      instance=$(describe "$instance_id") || continue
      if [[ $instance != *'<instanceId>'* || $instance == *'<name>terminated</name>'* ]]; then
        $is_ready || { api "/api/v1/nodes/$name" --request DELETE --output /dev/null && echo "Deleted $name."; } || true
      elif $is_new; then
        initialize "$name" "$instance" "$node" || true
      fi
    done
}

# In the background, so that a signal is handled at once.
while true; do follow_nodes || sleep 1; done &
wait
