import { unescape } from "node:querystring";
import { gunzipSync } from "node:zlib";

/** The text, followed by all that base64, data URLs and gzip hide in it, however they are nested. */
export function unfold(content: string | Buffer): string {
  const bytes = Buffer.from(content);
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
  const text = (isGzip ? gunzipSync(bytes) : bytes).toString("latin1");
  const percentEncoded = text.match(/(?<=data:[^,"\s]{0,60},)[^"\s]*%[^"\s]*/g) ?? [];
  // An escaped newline would otherwise lend its `n` to the base64 that follows it.
  const base64 = text.replaceAll("\\n", " ").match(/[A-Za-z0-9+/]{24,}/g) ?? [];
  const hidden = [
    ...percentEncoded.map((part) => unescape(part)),
    ...base64.map((part) => Buffer.from(part, "base64")),
  ];
  return [text, ...hidden.map(unfold)].join("\n");
}
