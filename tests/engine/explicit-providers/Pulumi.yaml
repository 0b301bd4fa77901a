name: explicit-providers
runtime: nodejs
main: index.js
