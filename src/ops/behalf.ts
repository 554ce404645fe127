// Errors of a function that is built from others.
import { NdError } from "../errors.js";
import { conflictError, conflictOf } from "../layout/layout.js";

/** @internal Runs `body`, and reports as the caller's what the function `inner` refuses in it. */
export function onBehalfOf<T>(caller: string, inner: string, body: () => T): T {
  try {
    return body();
  } catch (cause) {
    if (!(cause instanceof NdError && cause.message.startsWith(`${inner}:`))) throw cause;
    const message = caller + cause.message.slice(inner.length);
    const conflict = conflictOf(cause);
    throw conflict ? conflictError(message, ...conflict) : new NdError(cause.code, message, { cause });
  }
}
