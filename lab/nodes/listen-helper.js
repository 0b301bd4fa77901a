// Runs in the fabric's network namespace, and hands its parent a socket that listens there.
const [host, port] = process.argv.slice(2);
const server = require("node:net").createServer();
server.listen(Number(port), host, () => process.send("listening", server, () => process.exit()));
