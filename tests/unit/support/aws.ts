import type { Update } from "./mock-stack";

export const LEAST = { kubernetesVersion: "1.36.2", aws: {} };

export const allText = (update: Update, node: string) => Object.values(update.files(node)).join("\n");
export const problemsOf = ({ error }: Update) => error?.message.split("\n  - ").slice(1) ?? [];
export const statementsOf = (update: Update, name: string) =>
  JSON.parse(update.one("RolePolicy", name).inputs.policy).Statement;
