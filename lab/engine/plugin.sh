#!/usr/bin/env bash
# Every stand-in plugin is a link to this file. The name of the link says which one is wanted.
set -euo pipefail

# The CLI starts this one in the pack's folder, whose own copy of the SDK serves the pack.
if [[ ${0##*/} == pulumi-analyzer-policy ]]; then
  exec "$LAB_NODE" "$("$LAB_NODE" --print 'require.resolve("@pulumi/pulumi/cmd/run-policy-pack")')" "$@"
fi

exec "$LAB_NODE" --require "$LAB_TYPESCRIPT_LOADER" "$LAB_PLUGIN_MAIN" "${0##*/}" "$@"
