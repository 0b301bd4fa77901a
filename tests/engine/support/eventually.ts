import { setTimeout as sleep } from "node:timers/promises";

/** Repeats a check until it passes. The limit only keeps a broken test from hanging. */
export async function eventually<T>(check: () => Promise<T>, limitSeconds = 180): Promise<T> {
  const deadline = Date.now() + limitSeconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(500);
    }
  }
}
