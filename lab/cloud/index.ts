export * from "./arguments";
export * from "./cloud";
export type { Instance } from "./state";
export { ipOf } from "./state";
