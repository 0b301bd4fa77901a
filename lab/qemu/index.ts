export * from "./disks";
export * from "./emulated-machine";
export * from "./images";
export * from "./qemu";
