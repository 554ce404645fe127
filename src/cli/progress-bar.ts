const REDRAW_MS = 100;
const BAR_CELLS = 16;
const ERASE_LINE = "\r\x1b[K";

export function barOf(fraction: number): string {
  return `${"█".repeat(Math.round(fraction * BAR_CELLS)).padEnd(BAR_CELLS, "░")} ${Math.floor(fraction * 100)}%`;
}

/** One line on standard error, redrawn in place. It draws nothing unless that is a terminal. */
export class ProgressBar {
  private drawnAt = -Infinity;

  show(line: () => string): void {
    const { stderr } = process;
    if (!stderr.isTTY || performance.now() - this.drawnAt < REDRAW_MS) return;
    this.drawnAt = performance.now();
    stderr.write(ERASE_LINE + line().slice(0, (stderr.columns || 80) - 1));
  }

  [Symbol.dispose](): void {
    if (this.drawnAt > -Infinity) process.stderr.write(ERASE_LINE);
  }
}
