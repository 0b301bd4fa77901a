export * from "./clients";
export * from "./contents";
export * from "./local-aws";
