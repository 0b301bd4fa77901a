name: certificates
runtime: nodejs
main: index.js
