export * from "../kubeconfig";
