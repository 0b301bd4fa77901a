name: pulumi-lokomotive
description: A Kubernetes cluster on Flatcar, built from the stack's `cluster` config
runtime: nodejs
# A file, not its folder: given a folder, Pulumi would run the library and make nothing.
main: examples/from-config/index.ts
