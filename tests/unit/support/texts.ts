import fc from "fast-check";

/** What YAML gives a meaning, or some parser treats apart. */
const PIECES = [
  ...[" ", "\t", "\n", "\n\n", "\r", "---", "...", "# {", "#", ": ", "- ", "? ", "|", ">", "'", '"', "\\", "<<", "=", "~", "&a", "*a", "!", "%", "@", "`", "[", "{", ","],
  ...["0", "1", "8", "0x", "0X", "0o", "0O", "0b", "0B", "F", "e", "E", "_", ".", "+", "-", ":", "inf", "NaN", "null", "y", "No", "on", "2026-01-02", "T", "Mi"],
  ...["\x01", "\x1B", "\x7F", "\x85", "\xA0", "\u2028", "\uFEFF", "\uFFFE", "é", "😀", "x"],
];

export const anyText = fc.oneof(
  { weight: 5, arbitrary: fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }).map((pieces) => pieces.join("")) },
  fc.string({ unit: "binary" }),
);
