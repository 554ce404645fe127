import { Selected } from "../abi/training";

/** A view of the words that `Setting` lists. */
@unmanaged
export class TrainingPlan {
  @inline get(setting: u32): u32 {
    return load<u32>(changetype<usize>(this) + setting * 4);
  }
}

/** A field of the `position`-th `Selected` record. */
// @inline
export function selectedField(selected: usize, position: u32, field: u32): u32 {
  return load<u32>(selected + (position * Selected.Words + field) * 4);
}

// @inline
export function writeSelected(selected: usize, position: u32, row: u32, mark: i32, sentence: u32): void {
  const record = selected + position * Selected.Words * 4;
  store<u32>(record, row, Selected.Row * 4);
  store<i32>(record, mark, Selected.Mark * 4);
  store<u32>(record, sentence, Selected.Sentence * 4);
}
