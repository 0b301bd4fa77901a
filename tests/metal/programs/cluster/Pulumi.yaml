name: metal-test
description: A bare-metal cluster whose boot files are handed to the rack's web server
runtime:
  name: nodejs
  options:
    typescript: false
main: index.js
