import { setTimeout } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";

export const POLL_MS = 3000;

/** What a gate needs of the world, so that tests can play it. */
export interface Surroundings {
  now(): number;
  sleep(milliseconds: number): Promise<void>;
  /** Shows one line of progress. */
  show(line: string): void;
}

export function surroundingsOf(resource: pulumi.Resource): Surroundings {
  let last = "";
  return {
    now: Date.now,
    sleep: (milliseconds) => setTimeout(milliseconds),
    show(line) {
      if (line !== last) void pulumi.log.info(line, resource, undefined, true);
      last = line;
    },
  };
}

/** Rides out a few failed reads, but not the end of the update, which the SDK reports in the same way. */
export async function persistently<T>(read: () => Promise<T>, surroundings: Surroundings): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await read();
    } catch (error) {
      if (attempt === 5 || /terminating/.test(String(error))) throw error;
      await surroundings.sleep(POLL_MS);
    }
  }
}

export function neverReported(instanceId: string): string {
  return (
    "has never reported. Most likely Ignition cannot fetch its config (check the role's access to the bucket and its " +
    "KMS key, and the subnet's route to S3), a snippet stops the boot, or the role may not write under status/. " +
    `See its console: aws ec2 get-console-output --latest --output text --instance-id ${instanceId}`
  );
}

export const RESUME = "Nothing was rolled back, and the next `pulumi up` resumes here.";
