// Views of the records that abi/search.ts lays out.
import { Metric, PAGE_ITEMS, PointByte, RowByte } from "../../abi/search";

@unmanaged
export class Point {
  square: f64;
  step: f32;

  @inline get numbers(): usize {
    return changetype<usize>(this) + PointByte.Numbers;
  }
}

@unmanaged
export class Row {
  step: f32;
  anchor: i32;

  @inline get numbers(): usize {
    return changetype<usize>(this) + RowByte.Numbers;
  }
}

@unmanaged
export class List {
  centre: Point;
  head: usize;
  size: u32;
  radius: f32;
}

// @inline
function itemAt(table: usize, item: u32, bytes: u32): usize {
  return load<usize>(table + (item / PAGE_ITEMS) * 4) + (item % PAGE_ITEMS) * bytes;
}

@unmanaged
export class Index {
  metric: Metric;
  dim: u32;
  width: u32;
  origin: usize;
  rows: usize;
  centres: usize;
  lists: usize;
  listCount: u32;

  @inline get pointBytes(): u32 {
    return PointByte.Numbers + this.width * 2;
  }

  @inline row(number: u32): Row {
    return changetype<Row>(itemAt(this.rows, number, RowByte.Numbers + this.width));
  }

  @inline centre(number: u32): Point {
    return changetype<Point>(itemAt(this.centres, number, this.pointBytes));
  }

  @inline list(number: u32): List {
    return changetype<List>(this.lists + number * offsetof<List>());
  }

  /** One of points that lie side by side. */
  @inline pointIn(points: usize, place: u32): Point {
    return changetype<Point>(points + place * this.pointBytes);
  }
}
