name: command-test
description: One remote command, with its inputs from the config
runtime:
  name: nodejs
  options:
    typescript: false
main: index.js
