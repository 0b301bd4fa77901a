name: boot-test
description: A cluster, and a program that uses it as soon as its kubeconfig resolves
runtime:
  name: nodejs
  options:
    typescript: false
main: index.js
