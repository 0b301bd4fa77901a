export * from "./boot-server";
export * from "./object-store";
export * from "./rack";
