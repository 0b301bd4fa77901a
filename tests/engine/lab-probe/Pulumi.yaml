name: lab-probe
runtime: nodejs
main: index.js
