name: lokomotive-cilium
description: A cluster on AWS whose pod network is Cilium, installed by Helm
runtime: nodejs
main: index.ts
