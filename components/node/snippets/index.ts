export { checkSnippets } from "./clashes";
export { parseSnippet } from "./parse";
