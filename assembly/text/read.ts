// One step of reading: all threads scan a batch of text, while the caller gathers the batch before it into blocks.
//
// Gathering goes through the entries in order, and alone adds to the dictionaries. So ids follow first appearance,
// whether or not a scan has seen what was added beside it.
import { BatchField, CONTROL_BYTES, Control, LONGEST_KNOWN_RUN, PieceField, WriterField } from "../abi/text";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { writeEntries } from "./blocks";
import { CASE_BIT, Dictionary } from "./dictionary";
import { Fields } from "./fields";
import { isNewRun, offsetOf, Scanner } from "./scan";

@unmanaged
class Job {
  scanner: Scanner;
  writer: Fields;
  scanned: Fields;
  fresh: Fields;
}

// @inline
function pieceOf(batch: Fields, index: u32): Fields {
  return changetype<Fields>(changetype<usize>(batch) + (BatchField.Words + index * PieceField.Words) * 4);
}

/** Writes the words that the host has found in a run. Returns where those of the next run start. */
function gatherRun(scanner: Scanner, writer: Fields, run: usize, tokens: usize, ids: usize): usize {
  let count: u32 = 0;
  for (; load<u8>(tokens) === Control.Token; count++) {
    const length = load<u32>(tokens, 1);
    const id = ids + min<u32>(count, LONGEST_KNOWN_RUN) * 4;
    store<u32>(id, scanner.words.intern(tokens + CONTROL_BYTES, length, 0));
    writeEntries(writer, scanner.words, id, id + 4);
    tokens += CONTROL_BYTES + length;
  }
  scanner.remember(run, ids, count);
  return tokens + 1;
}

function gather(scanner: Scanner, writer: Fields, batch: Fields): void {
  const words = scanner.words;
  const ids = scratch((LONGEST_KNOWN_RUN + 1) * 4);
  let splitRuns: usize = batch.get(BatchField.SplitRuns);
  const pieces = batch.get(BatchField.Pieces);
  for (let index: u32 = 0; index < pieces; index++) {
    const piece = pieceOf(batch, index);
    let at: usize = batch.get(BatchField.Entries) + piece.get(PieceField.Start) * 4;
    const end = at + piece.get(PieceField.Entries) * 4;
    for (at = writeEntries(writer, words, at, end); at < end; at = writeEntries(writer, words, at, end)) {
      const entry = load<i32>(at);
      const place: usize = batch.get(BatchField.Text) + offsetOf(entry);
      if (isNewRun(entry)) {
        splitRuns = gatherRun(scanner, writer, place, splitRuns, ids);
        at += 4;
      } else if (load<u8>(place) === Control.Document) {
        writer.set(WriterField.Mark, load<i32>(place, 1));
        at += 4;
      } else if (load<u8>(place) === Control.Token) {
        store<u32>(at, words.intern(place + CONTROL_BYTES, load<u32>(place, 1), 0));
      } else {
        store<u32>(at, words.intern(place, scanner.endOfWord(place) - place, scanner.caseBit));
      }
    }
  }
}

function readChunk(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  if (chunk === 0) gather(job.scanner, job.writer, job.scanned);
  else job.scanner.scan(job.fresh, pieceOf(job.fresh, chunk - 1));
}

/**
 * Scans the batch `fresh`, whose pieces have only their start and end set, and gathers `scanned`. Either may have no
 * pieces. The dictionaries and the writer's blocks have room for all that `scanned` may add.
 */
export function readBatches(
  alphabet: usize,
  foldsCase: bool,
  words: usize,
  runs: usize,
  writer: usize,
  scanned: usize,
  fresh: usize,
): void {
  const mark = scratchMark();
  const scanner = scratchRecord<Scanner>();
  scanner.setAlphabet(alphabet);
  scanner.words = changetype<Dictionary>(words);
  scanner.runs = changetype<Dictionary>(runs);
  scanner.caseBit = foldsCase ? CASE_BIT : 0;
  const job = scratchRecord<Job>();
  job.scanner = scanner;
  job.writer = changetype<Fields>(writer);
  job.scanned = changetype<Fields>(scanned);
  job.fresh = changetype<Fields>(fresh);
  const pieces = job.fresh.get(BatchField.Pieces);
  forEachChunk(readChunk, changetype<usize>(job), 1 + pieces, pieces > 1);
  releaseScratch(mark);
}
