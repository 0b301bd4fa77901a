export * from "./events";
export * from "./stack";
