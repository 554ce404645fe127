// The entry point "ndwasm/cluster".
export { type QueueTrainOptions, trainOnQueue } from "./train.js";
export { type QueueWorker, startWorker, type WorkerOptions } from "./worker.js";
