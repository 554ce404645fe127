// The URL of a Redis server, whose password must never be printed.
import { NdError } from "../errors.js";

/** Text with any URL's credentials and query left out, since either may hold a password. */
export function withoutPasswords(text: string): string {
  return text.replace(/(rediss?:\/*)(?:.*@)?([^?\s]*)(?:\?[^\s'"]*)?/gi, "$1$2");
}

/** The server's address, for messages. The URL is never repeated, not even a wrong one. */
export function addressOf(caller: string, url: unknown): string {
  const parsed = typeof url === "string" && URL.canParse(url) ? new URL(url) : undefined;
  // A slash or a hash in a password would make what comes before it pass for the host.
  const isPlain =
    parsed?.hostname && /^(\/\d*)?$/.test(parsed.pathname) && !`${parsed.search}${parsed.hash}`.includes("@");
  if (isPlain && ["redis:", "rediss:"].includes(parsed.protocol)) return `${parsed.hostname}:${parsed.port || 6379}`;
  const form = "redis://host:6379, with any punctuation in a password percent-encoded";
  throw new NdError("argument", `${caller}: queue must be a URL such as ${form}`);
}

/** Refuses a URL in place of the options. The usual error would print it, with its password. */
export function checkIsNoUrl(caller: string, options: unknown): void {
  if (typeof options === "string") throw new NdError("argument", `${caller}: pass the URL as an option, { queue }`);
}
