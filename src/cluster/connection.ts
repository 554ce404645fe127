// Reaching Redis. BullMQ and its client are optional, so they are loaded only here.
import type * as BullMQ from "bullmq";
import type { Redis, RedisOptions } from "ioredis";
import { messageOf, NdError } from "../errors.js";
import { addressOf, withoutPasswords } from "./url.js";

const CONNECT_MS = 5000;

/** Commands wait through an outage. Whoever sent them decides when it has lasted too long. */
const CLIENT_OPTIONS = {
  maxRetriesPerRequest: null,
  retryStrategy: (attempt: number): number => Math.min(100 * attempt, 1000),
  connectTimeout: CONNECT_MS,
  disconnectTimeout: 100,
} satisfies RedisOptions;

async function loadPackages(caller: string): Promise<{ bullmq: typeof BullMQ; Client: typeof Redis }> {
  try {
    const [bullmq, ioredis] = await Promise.all([import("bullmq"), import("ioredis")]);
    return { bullmq, Client: ioredis.default.default };
  } catch (cause) {
    if (!/MODULE_NOT_FOUND/.test(Object(cause).code)) throw cause;
    throw new NdError("unsupported", `${caller}: a queue needs two more packages; run npm install bullmq ioredis`, {
      cause,
    });
  }
}

/** Settles as `work` does, or else with undefined after so long. */
export function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** A client that has had an answer. Later errors come again from the commands that they affect. */
async function open(create: () => Redis): Promise<Redis> {
  const client = create();
  try {
    const answer = new Promise((resolve, reject) => client.on("error", reject).ping().then(resolve, reject));
    if (!(await within(CONNECT_MS, answer))) throw new Error(`no answer in ${CONNECT_MS / 1000} s`);
    return client;
  } catch (error) {
    client.disconnect();
    throw error;
  }
}

export class Connection {
  private constructor(
    private readonly caller: string,
    readonly bullmq: typeof BullMQ,
    /** The host and port. */
    readonly address: string,
    /** For BullMQ and other short commands. */
    readonly control: Redis,
    /** For payloads, behind which the renewal of a lock must not wait. */
    readonly bulk: Redis,
  ) {}

  static async open(caller: string, url: unknown): Promise<Connection> {
    const address = addressOf(caller, url);
    const { bullmq, Client } = await loadPackages(caller);
    const create = (): Redis => new Client(url as string, CLIENT_OPTIONS);
    let control: Redis | undefined;
    try {
      control = await open(create);
      return new Connection(caller, bullmq, address, control, await open(create));
    } catch (error) {
      control?.disconnect();
      // It has no `cause`, since a client's error holds the command that failed, which may be AUTH.
      const reason = withoutPasswords(messageOf(error) || String(Object(error).code));
      throw new NdError("io", `${caller}: cannot reach Redis at ${address}: ${reason}`);
    }
  }

  get isUp(): boolean {
    return this.control.status === "ready" && this.bulk.status === "ready";
  }

  /** Makes one of BullMQ's objects. It refuses some options that a URL can give, and the connection is then closed. */
  start<T>(create: () => T): T {
    try {
      return create();
    } catch (error) {
      this.close();
      throw new NdError("argument", `${this.caller}: the queue's URL cannot be used: ${messageOf(error)}`);
    }
  }

  close(): void {
    this.control.disconnect();
    this.bulk.disconnect();
  }
}
