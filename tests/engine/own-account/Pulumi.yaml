name: own-account
runtime: nodejs
main: index.js
