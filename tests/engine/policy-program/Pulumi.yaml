name: policy-program
runtime: nodejs
main: index.js
