// Answers to S3's names on port 443 of a test's network namespace. Off EC2 Ignition does not sign its requests,
// so this fetches with the node's role for it. Prints each key that it has served.
import https from "node:https";
import { LocalAws } from "../../../lab/local-aws";

const { address, credentials, bucket, key, cert } = JSON.parse(process.env.S3_FRONT);
const s3 = LocalAws.connect(address).s3As(credentials);

const server = https.createServer({ key, cert }, async (request, response) => {
  if (request.method === "HEAD") return response.writeHead(403, { "x-amz-bucket-region": address.region }).end();
  const Key = decodeURIComponent(new URL(request.url, "https://s3").pathname.slice(1));
  try {
    const { Body, ContentRange, $metadata } = await s3.getObject({ Bucket: bucket, Key, Range: request.headers.range });
    const body = await Body.transformToByteArray();
    console.log(Key);
    response.writeHead($metadata.httpStatusCode, ContentRange ? { "content-range": ContentRange } : {}).end(body);
  } catch (error) {
    response.writeHead(error.$metadata.httpStatusCode).end(`<Error><Code>${error.name}</Code></Error>`);
  }
});
server.listen(443, "127.0.0.1", () => console.log("listening"));
