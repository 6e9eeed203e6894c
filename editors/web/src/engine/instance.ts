// One instance of the engine's WebAssembly. The other side of this is engine/browser.rs.

import type { Parcel } from "./protocol";

interface Exports {
  memory: WebAssembly.Memory;
  inbox(size: number): number;
  receive(jsonSize: number): void;
  take_turn(): number;
}

export interface Instance {
  send(parcel: Parcel): void;
  /** Gives the milliseconds until the next turn is due. */
  takeTurn(): number;
}

export function instantiate(module: WebAssembly.Module, deliver: (parcel: Parcel) => void): Instance {
  // JavaScript sees an address past 2 GiB as negative.
  const view = (start: number, size: number) => new Uint8Array(engine.memory.buffer, start >>> 0, size);
  const decoder = new TextDecoder();
  const browser = {
    uptime: () => performance.now(),
    clock: () => Date.now(),
    entropy: () => crypto.getRandomValues(new BigUint64Array(1))[0],
    deliver(json: number, jsonSize: number, attachment: number, attachmentSize: number) {
      deliver([JSON.parse(decoder.decode(view(json, jsonSize))), view(attachment, attachmentSize).slice()]);
    },
  };
  const engine = new WebAssembly.Instance(module, { browser }).exports as unknown as Exports;
  return {
    send([message, attachment]) {
      // JSON may hold half of a surrogate pair, and Rust's text may not.
      const whole = (_: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);
      const json = new TextEncoder().encode(JSON.stringify(message, whole));
      const size = json.length + attachment.length;
      const inbox = view(engine.inbox(size), size);
      inbox.set(json);
      inbox.set(attachment, json.length);
      engine.receive(json.length);
    },
    takeTurn: engine.take_turn,
  };
}
