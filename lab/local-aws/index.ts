export * from "./clients";
export * from "./local-aws";
