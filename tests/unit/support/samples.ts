/** A well-formed public key, of no one's. */
export function sshKey(seed = 0, { type = "ssh-ed25519", bytes = 32, comment = "me@example.com" } = {}) {
  const field = (data: Buffer) => Buffer.concat([Buffer.from([0, 0, data.length >> 8, data.length & 255]), data]);
  const data = Buffer.concat([field(Buffer.from(type)), field(Buffer.alloc(bytes, seed))]);
  return `${type} ${data.toString("base64")} ${comment}`;
}

export const butane = (body: object) => JSON.stringify({ variant: "flatcar", version: "1.0.0", ...body });

export const fileSnippet = (path: string, inline: string) =>
  butane({ storage: { files: [{ path, contents: { inline } }] } });
