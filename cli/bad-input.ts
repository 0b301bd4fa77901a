/** The user's mistake, not ours: its message is all that they need to see. */
export class BadInput extends Error {}
