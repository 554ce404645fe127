// The coordinator's end of the queue. BullMQ hands out the jobs, retries them and takes them back from dead workers.
// Its events only say when to look: what is in Redis decides, so a job that Redis has lost is simply added again.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Queue, QueueEvents } from "bullmq";
import { messageOf, NdError, showBytes } from "../errors.js";
import { untilAborted } from "../io/abort.js";
import { type Connection, within } from "./connection.js";
import { type JobData, type JobKind, keysOf, OTHER_VERSION, QUEUE, VERSION } from "./jobs.js";

const LOOK_MS = 500;
/** A payload expires this long after its coordinator last looked, so that a killed one leaves nothing for good. */
const PAYLOAD_MS = 30_000;
const CLEANING_MS = 5000;
/** Redis's limit for a value. */
const MAX_PAYLOAD_BYTES = 2 ** 29;
const MAX_ADDITIONS = 10;
const MAX_REASON_LENGTH = 300;
const JOB_OPTIONS = { attempts: 3, removeOnComplete: true, removeOnFail: true };
const KEPT_EVENTS = 1000;

export interface Job {
  /** Resolves once the job is on the queue, or has failed. */
  readonly added: Promise<unknown>;
  readonly result: Promise<Buffer>;
  /** From 0 to 1, as its worker last said. */
  readonly progress: number;
}

interface Pending {
  progress: number;
  /** Makes the job look now, or at once after the look that it is taking. */
  wake(): void;
}

export class Dispatcher {
  private readonly queue: Queue<JobData>;
  private readonly events: QueueEvents;
  private readonly run = randomUUID();
  private readonly pending = new Map<string, Pending>();
  private readonly watch: NodeJS.Timeout;
  private readonly ending = new AbortController();
  private jobs = 0;
  private transfers = 0;
  /** Milliseconds since Redis last answered, and since any worker last showed itself, while there were jobs to do. */
  private readonly silence = { redis: 0, workers: 0 };

  constructor(
    private readonly caller: string,
    private readonly connection: Connection,
    private readonly waitSeconds: number,
  ) {
    const { bullmq, control } = connection;
    this.queue = new bullmq.Queue(QUEUE, { connection: control, streams: { events: { maxLen: KEPT_EVENTS } } });
    // From the oldest event kept, since a job can fail before the connection that reads them is open.
    this.events = new bullmq.QueueEvents(QUEUE, { connection: control, lastEventId: "0-0" });
    // An outage shows as silence, and any other error comes from a command too.
    this.queue.on("error", () => {});
    this.events.on("error", () => {});
    this.events.on("active", ({ jobId }) => this.heardOf(jobId));
    this.events.on("completed", ({ jobId }) => this.heardOf(jobId)?.wake());
    this.events.on("progress", ({ jobId, data }) => {
      const job = this.heardOf(jobId);
      if (job && typeof data === "number") job.progress = Math.max(job.progress, Math.min(data, 1));
    });
    this.events.on("failed", ({ jobId, failedReason }) => {
      if (this.heardOf(jobId)) this.ending.abort(this.failureFrom(String(failedReason).slice(0, MAX_REASON_LENGTH)));
    });
    // Each job listens.
    setMaxListeners(0, this.ending.signal);
    this.watch = setInterval(() => this.tick(), LOOK_MS);
  }

  add(kind: JobKind, task: Buffer): Job {
    if (task.length > MAX_PAYLOAD_BYTES) {
      const sizes = `${showBytes(task.length)}, and Redis holds ${showBytes(MAX_PAYLOAD_BYTES)} in a key`;
      throw new NdError("limit", `${this.caller}: a job takes ${sizes}; raise rounds or shards, or lower dim`);
    }
    const id = `${this.run}-${this.jobs++}`;
    const pending: Pending = { progress: 0, wake: () => {} };
    this.pending.set(id, pending);
    const added = this.unlessEnded(this.put(id, kind, task));
    const result = added.then(() => this.unlessEnded(this.resultOf(id, kind, task, pending)));
    // The caller may be waiting for an earlier job when they all fail.
    result.catch(() => {});
    return {
      added: added.catch(() => {}),
      result,
      get progress() {
        return pending.progress;
      },
    };
  }

  /** Takes the run's jobs, payloads and events out of Redis, and disconnects. What cannot be reached now expires. */
  async close(): Promise<void> {
    this.ending.abort(new NdError("aborted", "training was stopped"));
    clearInterval(this.watch);
    for (const job of this.pending.values()) job.wake();
    if (this.connection.isUp && this.silence.redis < CLEANING_MS) {
      const removals = [...this.pending.keys()].flatMap((id) => [this.dropPayloads(id), this.queue.remove(id)]);
      await within(
        CLEANING_MS,
        Promise.allSettled(removals).then(() => this.queue.trimEvents(0).catch(() => {})),
      );
    }
    await within(LOOK_MS, Promise.allSettled([this.events.close(), this.queue.close()]));
    this.connection.close();
  }

  private async put(id: string, kind: JobKind, task: Buffer): Promise<void> {
    const { bulk } = this.connection;
    const keys = keysOf(id);
    this.ending.signal.throwIfAborted();
    await this.transferring(
      Promise.all([bulk.set(keys.task, task, "PX", PAYLOAD_MS), bulk.set(keys.result, "", "PX", PAYLOAD_MS, "NX")]),
    );
    this.ending.signal.throwIfAborted();
    await this.queue.add(kind, { version: VERSION }, { ...JOB_OPTIONS, jobId: id });
  }

  private async resultOf(id: string, kind: JobKind, task: Buffer, pending: Pending): Promise<Buffer> {
    const { bulk, control } = this.connection;
    const keys = keysOf(id);
    for (let additions = 1; ; ) {
      this.ending.signal.throwIfAborted();
      const news = new Promise<void>((resolve) => {
        pending.wake = resolve;
      });
      // In this order, a job that finishes in between is not taken for lost.
      const isQueued = (await this.queue.getJobState(id)) !== "unknown";
      const result = (await control.strlen(keys.result)) > 0 && (await this.transferring(bulk.getBuffer(keys.result)));
      if (result && result.length > 0) {
        await this.dropPayloads(id);
        this.pending.delete(id);
        pending.progress = 1;
        this.silence.workers = 0;
        return result;
      }
      await within(LOOK_MS, isQueued ? news : new Promise(() => {}));
      // A job also goes when it fails, and the wait above has given that event time to come.
      if (isQueued) continue;
      if (++additions > MAX_ADDITIONS) throw new Error("it loses the same job again and again; is it out of memory?");
      await this.put(id, kind, task);
    }
  }

  private dropPayloads(id: string): Promise<unknown> {
    // On this connection it comes after a payload that is still on its way.
    return this.connection.bulk.unlink(Object.values(keysOf(id)));
  }

  private transferring<T>(transfer: Promise<T>): Promise<T> {
    this.transfers++;
    return transfer.finally(() => this.transfers--);
  }

  /** Settles as `work` does, or as soon as the run ends. Any failure ends it. */
  private async unlessEnded<T>(work: Promise<T>): Promise<T> {
    work.catch((error) => this.end(`Redis at ${this.connection.address} failed: ${messageOf(error)}`));
    await untilAborted(work, this.ending.signal);
    this.ending.signal.throwIfAborted();
    return work;
  }

  /** An event of any run's job shows that a worker is alive. */
  private heardOf(id: string): Pending | undefined {
    this.silence.workers = 0;
    return this.pending.get(id);
  }

  /** Silence is counted in ticks, so that a process that was suspended does not give up as it wakes. */
  private tick(): void {
    const { silence, pending, connection, waitSeconds } = this;
    if (pending.size === 0) return;
    silence.redis += LOOK_MS;
    if (this.transfers === 0 && connection.isUp) silence.workers += LOOK_MS;
    if (silence.redis > Math.max(waitSeconds * 1000, LOOK_MS)) {
      this.end(`Redis at ${connection.address} has not answered for ${waitSeconds} s`);
    } else if (silence.workers > waitSeconds * 1000 && silence.redis === LOOK_MS) {
      const advice = "start one with ndwasm worker --queue and the same URL";
      this.end(`no worker has been at work on ${connection.address} for ${waitSeconds} s; ${advice}`);
    }
    if (!connection.isUp) return;
    const keys = [...pending.keys()].flatMap((id) => Object.values(keysOf(id)));
    void Promise.allSettled(keys.map((key) => connection.control.pexpire(key, PAYLOAD_MS))).then(() => {
      silence.redis = 0;
    });
  }

  private end(reason: string): void {
    this.ending.abort(new NdError("io", `${this.caller}: ${reason}`));
  }

  private failureFrom(reason: string): NdError {
    const code = reason.startsWith(OTHER_VERSION) ? "unsupported" : "io";
    return new NdError(code, `${this.caller}: a job failed: ${reason}`);
  }
}
