# shellcheck shell=bash
# Calls the Kubernetes API as a pod does: at the address in its environment, as its service account.

# Usage: api PATH [CURL_ARGUMENT...]
api() {
  local account=/var/run/secrets/kubernetes.io/serviceaccount path=$1
  shift
  curl --silent --show-error --fail --no-buffer --connect-timeout 3 --max-time 30 --cacert "$account/ca.crt" \
    --header "Authorization: Bearer $(<"$account/token")" "$@" \
    "https://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT$path"
}

# Usage: merge_patch PATH JSON
merge_patch() {
  api "$1" --request PATCH --header 'Content-Type: application/merge-patch+json' --data "$2" --output /dev/null
}

# Prints one event a line for the given number of seconds, starting with an ADDED for each node.
watch_nodes() {
  api "/api/v1/nodes?watch=true&resourceVersion=0&timeoutSeconds=$1" --max-time "$(($1 + 5))"
}
