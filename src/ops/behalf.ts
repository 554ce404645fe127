// Errors of a function that is built from others.
import { NdError } from "../errors.js";
import { conflictError, conflictOf } from "../layout/layout.js";

/** @internal Runs `body`. An error that names a function inside it is thrown under the name `caller` instead. */
export function onBehalfOf<T>(caller: string, body: () => T): T {
  try {
    return body();
  } catch (cause) {
    if (!(cause instanceof NdError)) throw cause;
    const message = cause.message.replace(/^\w+(?=:)/, caller);
    if (message === cause.message) throw cause;
    const conflict = conflictOf(cause);
    throw conflict ? conflictError(message, ...conflict) : new NdError(cause.code, message, { cause });
  }
}
