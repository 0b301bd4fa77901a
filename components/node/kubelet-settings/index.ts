export { checkMergedKubeletConfig } from "./merged";
export { checkKubeletSettings } from "./settings";
