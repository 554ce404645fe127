// The one export that every module has. A task is an entry in its module's own table, so only that module can call it.

/** Calls a `Task` of this module. */
export function runTask(task: usize, context: usize, chunk: u32): void {
  changetype<(context: usize, chunk: u32) => void>(task)(context, chunk);
}
