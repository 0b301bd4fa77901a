/** One thing wrong with the user's input. */
export interface Problem {
  /** Where it is, as the user wrote it: `workerPools.general.taints[0].effect`. */
  path: string;
  /** The value that was seen (unless it may be secret), what is wrong with it, and the fix. */
  message: string;
}

/** Problems stop the program; warnings are shown and let it go on. */
export interface Findings {
  problems: Problem[];
  warnings: Problem[];
}
