// What a coordinator and its workers agree on. BullMQ's jobs hold JSON, so a job's payloads lie in keys beside it.
import { BUILD_CHECKSUM, PACKAGE_VERSION } from "../../build/kernels.js";

/** All runs share the one queue, and so its workers. */
export const QUEUE = "ndwasm";

/** A job's name in BullMQ. */
export type JobKind = "count" | "train";

/** A job's data in BullMQ. */
export interface JobData {
  version: string;
}

/** Another build could give other bytes, or read a payload differently. */
export const VERSION: string = `${PACKAGE_VERSION} (build ${(BUILD_CHECKSUM >>> 0).toString(16)})`;

/** Begins the reason that a worker of another version gives for a job's failure. */
export const OTHER_VERSION = "the worker has ndwasm";

/** A run's UUID, and the job's number in it. */
export const JOB_ID: RegExp = /^[0-9a-f-]{36}-\d+$/;

/**
 * The coordinator makes both keys, the result's empty, and a worker may only fill that in. So a worker that finishes
 * late leaves nothing behind, and one that finds no result's key knows that the job is no longer wanted.
 */
export function keysOf(id: string): { task: string; result: string } {
  return { task: `${QUEUE}:${id}:task`, result: `${QUEUE}:${id}:result` };
}
