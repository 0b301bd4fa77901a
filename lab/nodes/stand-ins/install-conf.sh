#!/bin/bash
# Stands in for flannel's install-conf: puts a file in place in one step.
set -eu
cp "$1" "$2.new"
mv "$2.new" "$2"
