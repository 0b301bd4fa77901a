#!/usr/bin/env bash
# Every stand-in plugin is a link to this file. The name of the link says which one is wanted.
set -euo pipefail

exec "$LAB_NODE" --require "$LAB_TYPESCRIPT_LOADER" "$LAB_PLUGIN_MAIN" "${0##*/}" "$@"
