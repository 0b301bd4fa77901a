import assert from "node:assert/strict";
import { parseManifests } from "../../components/bootkube/extra-manifests";

const manifest = (name, rest = "") => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\n${rest}`;
const object = (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name } });
const read = (text) => parseManifests(text, "extraManifests[0]");

describe("parseManifests", () => {
  it("reads documents, skipping empty ones, whatever the line ends", () => {
    const text = `\uFEFF---\n${manifest("a")}---\n# none\n---\n${manifest("b")}`.replaceAll("\n", "\r\n");
    assert.deepEqual(read(text), { problems: [], warnings: [], objects: [object("a"), object("b")] });
  });

  it("flattens Lists, typed and nested", () => {
    const typed = { apiVersion: "v1", kind: "SecretList", items: [{ metadata: { name: "b" } }] };
    const text = JSON.stringify({ apiVersion: "v1", kind: "List", items: [object("a"), typed] }, null, "\t");
    assert.deepEqual(read(text).objects, [object("a"), object("b")]);
  });

  it("keeps a custom resource whose kind ends in List", () => {
    const custom = { ...object("a"), kind: "AllowList" };
    assert.deepEqual(read(JSON.stringify(custom)).objects, [custom]);
  });

  const scalars = [
    ["0644", 420],
    ["0o644", 420],
    ["0x1F", 31],
    ["-1_000", -1000],
    ["1e3", 1000],
    ["089", 89],
    ["yes", true],
    ["Off", false],
    ["~", null],
    ["'yes'", "yes"],
    ['"0644"', "0644"],
    ["12:30", "12:30"],
    ["2026-01-02", "2026-01-02"],
    ["1.2.3", "1.2.3"],
    ["=", "="],
    ["!!str 1", "1"],
    ["{ <<: { a: 1 }, b: 2 }", { a: 1, b: 2 }],
  ];
  for (const [text, value] of scalars) {
    it(`reads ${text} as kubectl does`, () => assert.deepEqual(read(manifest("a", `x: ${text}`)).objects[0].x, value));
  }

  it("warns when there is nothing", () => {
    assert.deepEqual(read("# none").warnings, [{ path: "extraManifests[0]", message: "holds no objects" }]);
  });

  const refusals = [
    [
      "a Secret's data as plain text, without repeating it",
      manifest("a", "data:\n  wrapped: |\n    YWJj\n    ZA==\n  password: hunter2!"),
      "document 1 needs base64 as its data.password; encode it, or move it to stringData",
    ],
    [
      "a kind in lower case",
      manifest("a").replace("Secret", "secret"),
      'document 1 has the kind "secret", which no cluster knows; spell it as kubectl api-resources does, such as ConfigMap',
    ],
    [
      "a URL",
      "https://example.com/a.yaml",
      "document 1 is not a Kubernetes object; pass a manifest's text, not a file name, URL or bare list",
    ],
    [
      "missing fields",
      `${manifest("a")}---\nkind: Secret`,
      "document 2 has no apiVersion",
      "document 2 has no metadata.name",
    ],
    [
      "a nameless item",
      "kind: List\nitems: [{ apiVersion: v1, kind: Secret }]",
      "document 1, item 1 has no metadata.name",
    ],
    ["a number as a name", manifest("1"), "document 1 needs text as its metadata.name; quote it"],
    [
      "a boolean as a label",
      manifest("a", "  labels: { a: yes }"),
      "document 1 needs a map of text as its metadata.labels; quote values such as 1, true and yes",
    ],
    [
      "a number that would be rounded",
      manifest("a", "x: 9223372036854775807"),
      "is not valid YAML or JSON at line 5, column 4: this value cannot be read as written; quote it",
    ],
    [
      "bad YAML, without quoting it",
      manifest("a", "stringData:\n  password: secret: secret"),
      "is not valid YAML or JSON at line 6, column 13: block as implicit key. Check the indentation and quoting, and look for tabs, no-break spaces and lines that are not YAML",
    ],
    ["a text past the limit", "#".repeat(2 ** 23 + 1), "is 8388609 bytes, over the limit of 8 MiB"],
  ];
  for (const [name, text, ...messages] of refusals) {
    it(`refuses ${name}`, () => {
      const problems = messages.map((message) => ({ path: "extraManifests[0]", message }));
      assert.deepEqual(read(text), { problems, warnings: [], objects: [] });
    });
  }
});
