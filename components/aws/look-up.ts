import { inputError } from "../engine/failure";

/** An argument that names something in the account. */
export interface Reference {
  subject: string;
  path: string;
}

/** The provider's own error would not say which argument it is about. */
export function found<T>({ subject, path }: Reference, lookUp: Promise<T>): Promise<T> {
  return lookUp.catch((error: Error) => {
    const reason = error.message.replace(/\s+/g, " ").trim();
    const message = `could not be read (${reason}). Check it, and the AWS provider's region and permissions`;
    throw inputError(subject, [{ path, message }]);
  });
}
