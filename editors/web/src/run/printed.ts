import type { Bytes } from "../bytes";

/** The console keeps no more than this, so nor does what waits for it. */
const MOST_BYTES = 1 << 16;

/** Output that has yet to be shown. It is handed over once for each refresh of the screen. */
export class Printed {
  #pieces: Bytes[] = [];
  #size = 0;
  #show: ((bytes: Bytes) => void) | undefined;

  add(bytes: Bytes): void {
    if (this.#pieces.length === 0) requestAnimationFrame(() => this.#flush());
    const piece = bytes.subarray(-MOST_BYTES);
    this.#pieces.push(piece);
    this.#size += piece.length;
    while (this.#size - this.#pieces[0].length >= MOST_BYTES) this.#size -= this.#pieces.shift()?.length ?? 0;
  }

  showWith(show: (bytes: Bytes) => void): void {
    this.#show = show;
    this.#flush();
  }

  #flush(): void {
    if (!this.#show) return;
    const whole = new Uint8Array(this.#size);
    for (const piece of this.#pieces.splice(0).reverse()) {
      this.#size -= piece.length;
      whole.set(piece, this.#size);
    }
    this.#show(whole);
  }
}
