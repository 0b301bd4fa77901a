// proxy.js NAMESERVER PORT: an HTTPS proxy for the lab's network, which prints each tunnel as a line of JSON.
const { Resolver } = require("node:dns/promises");
const http = require("node:http");
const net = require("node:net");
const { pipeline } = require("node:stream");

const [nameserver, port] = process.argv.slice(2);
const resolver = new Resolver();
resolver.setServers([nameserver]);

const server = http.createServer().on("connect", async (request, client) => {
  client.on("error", () => {});
  const [host, hostPort] = request.url.split(":");
  const credentials = Buffer.from(request.headers["proxy-authorization"]?.split(" ")[1] ?? "", "base64").toString();
  console.log(JSON.stringify({ host, credentials, from: client.remoteAddress }));
  const [address] = await resolver.resolve4(host).catch(() => []);
  if (!address) return client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
  client.write("HTTP/1.1 200 OK\r\n\r\n");
  pipeline(client, net.connect(Number(hostPort), address), client, () => {});
});
server.listen(Number(port), "0.0.0.0");
