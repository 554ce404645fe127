// A worker: it takes one job at a time from the queue, and keeps nothing between them.
import { setTimeout as sleep } from "node:timers/promises";
import type { Job, Worker } from "bullmq";
import { checkFinite, checkNoMore, checkOptions } from "../checks.js";
import { Monitor } from "../embeddings/training/progress.js";
import { messageOf, NdError, show } from "../errors.js";
import { configure } from "../runtime/runtime.js";
import { Connection, within } from "./connection.js";
import { countPiece } from "./count-piece.js";
import { JOB_ID, type JobData, type JobKind, keysOf, OTHER_VERSION, QUEUE, VERSION } from "./jobs.js";
import { trainShard } from "./shard.js";
import { checkIsNoUrl } from "./url.js";

/** Options of `startWorker`. */
export interface WorkerOptions {
  /** The URL of a Redis server, such as `"redis://host:6379"`. */
  queue: string;
  /** Threads that work on a job, as `configure` sets them. Defaults to one for each core. */
  threads?: number;
  /** How long a job stays with this worker after it has died, before another gets it. Defaults to 6. */
  lockSeconds?: number;
  /** Told in one line of a job that failed, and of Redis refusing commands, going away or coming back. The worker carries on. */
  onWarning?: (message: string) => void;
}

/** What `startWorker` gives. */
export interface QueueWorker {
  /** The host and port of its Redis server. */
  readonly address: string;
  /** Hands back the job that it has, if any, and disconnects. A second call does nothing more. */
  close(): Promise<void>;
  /** `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}

const WORK: Record<JobKind, (task: Uint8Array, monitor: Monitor) => Promise<Buffer>> = {
  count: countPiece,
  train: trainShard,
};

const REPORT_MS = 200;
const CLOSING_MS = 3000;
/** A job that has stalled more often than this probably kills its workers, and so it fails. */
const MAX_STALLS = 5;

class Processor {
  private isClosing = false;
  /** Stops the latest job. */
  private current: AbortController | undefined;

  constructor(private readonly connection: Connection) {}

  close(): void {
    this.isClosing = true;
    this.current?.abort();
  }

  async process(job: Job<JobData>, token: string | undefined): Promise<void> {
    const { UnrecoverableError, WaitingError } = this.connection.bullmq;
    const { id = "", name } = job;
    const version = job.data?.version;
    if (!JOB_ID.test(id) || typeof version !== "string") throw new UnrecoverableError("it is no job of ndwasm's");
    // The job of a run that has ended is dropped, whatever its version.
    if (!(await this.isWanted(id))) return;
    if (version !== VERSION) {
      const advice = "install the same version on every machine";
      throw new UnrecoverableError(`${OTHER_VERSION} ${VERSION} and the run has ${version.slice(0, 50)}; ${advice}`);
    }
    if (!Object.hasOwn(WORK, name)) throw new UnrecoverableError(`there is no kind of job called ${show(name)}`);
    try {
      await this.work(job, id, name as JobKind);
    } catch (error) {
      if (this.isClosing) {
        await job.moveToWait(token);
        throw new WaitingError();
      }
      if (error instanceof NdError && error.code === "aborted") return;
      // A damaged job is not retried. Any other is, since another worker may have more memory.
      throw error instanceof NdError && error.code === "format" ? new UnrecoverableError(error.message) : error;
    }
  }

  private async isWanted(id: string): Promise<boolean> {
    return (await this.connection.control.exists(keysOf(id).result)) === 1;
  }

  private async work(job: Job, id: string, kind: JobKind): Promise<void> {
    const { bulk } = this.connection;
    const over = new AbortController();
    const { signal } = over;
    this.current = over;
    if (this.isClosing) over.abort();
    let done = 0;
    const note = ({ fraction }: { fraction: number }): void => {
      done = fraction;
    };
    const monitor = new Monitor(1, note, signal);
    const report = async (): Promise<void> => {
      await sleep(REPORT_MS, undefined, { signal });
      while (await this.isWanted(id)) {
        await job.updateProgress(done);
        await sleep(REPORT_MS, undefined, { signal });
      }
      over.abort();
    };
    report().catch(() => over.abort());
    try {
      const task = await monitor.unlessStopped(bulk.getBuffer(keysOf(id).task));
      if (task === null) return;
      const result = await WORK[kind](task, monitor);
      await monitor.unlessStopped(bulk.set(keysOf(id).result, result, "KEEPTTL", "XX"));
    } finally {
      over.abort();
    }
  }
}

function reportTrouble(worker: Worker, { control, address }: Connection, warn: (message: string) => void): void {
  let isLost = false;
  control.on("reconnecting", () => {
    if (!isLost) warn(`lost Redis at ${address}; trying again until it is back`);
    isLost = true;
  });
  control.on("ready", () => {
    if (isLost) warn(`Redis at ${address} is back`);
    isLost = false;
  });
  worker.on("failed", (_, error) => warn(`a job failed: ${messageOf(error)}`));
  // Other errors are of outages, and of jobs that Redis lost or gave to another worker. The run recovers from both.
  const refusals = new Set<string>();
  worker.on("error", ({ name, message }) => {
    const [code] = message.split(" ");
    if (name !== "ReplyError" || refusals.has(code)) return;
    refusals.add(code);
    warn(`Redis at ${address} refuses the worker's commands: ${message}`);
  });
}

/** Starts doing the jobs of every run on a queue, until it is closed. It resolves once Redis has answered. */
export async function startWorker(options: WorkerOptions, ...extra: []): Promise<QueueWorker> {
  checkNoMore("startWorker", extra);
  return openWorker("startWorker", options);
}

/** @internal `caller` begins its errors. */
export async function openWorker(caller: string, options: WorkerOptions): Promise<QueueWorker> {
  checkIsNoUrl(caller, options);
  checkOptions(caller, options, ["queue", "threads", "lockSeconds", "onWarning"]);
  const { queue, threads, lockSeconds = 6, onWarning = () => {} } = options;
  const lockDuration = Math.round(checkFinite(`${caller}: lockSeconds`, lockSeconds) * 1000);
  if (lockSeconds < 0.1 || lockSeconds > 3600) {
    throw new NdError("argument", `${caller}: lockSeconds must be from 0.1 to 3600, got ${lockSeconds}`);
  }
  if (typeof onWarning !== "function") {
    throw new NdError("argument", `${caller}: onWarning must be a function, got ${show(onWarning)}`);
  }
  configure({ threads });

  const connection = await Connection.open(caller, queue);
  const processor = new Processor(connection);
  const settings = {
    connection: connection.control,
    lockDuration,
    stalledInterval: Math.round(lockDuration / 3),
    maxStalledCount: MAX_STALLS,
    runRetryDelay: 1000,
  };
  const worker = connection.start(
    () => new connection.bullmq.Worker<JobData>(QUEUE, (job, token) => processor.process(job, token), settings),
  );
  reportTrouble(worker, connection, onWarning);

  const disconnect = (): void => connection.close();
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    processor.close();
    closed ??= within(CLOSING_MS, worker.close(!connection.isUp)).then(disconnect, disconnect);
    return closed;
  };
  return { address: connection.address, close, [Symbol.asyncDispose]: close };
}
