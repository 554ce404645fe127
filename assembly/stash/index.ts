// The stash's kernels.
// @module stashes
export { disposeStash, openStash, stashExists } from "./directory";
export {
  borrowEntries,
  borrowEntry,
  deleteEntry,
  hasEntry,
  listStashKeys,
  measureStash,
  purgeStash,
  putEntries,
  putEntry,
  stashKeySpace,
} from "./operations";
