export * from "./api-client";
export * from "./rendered-controller";
export * from "./services";
