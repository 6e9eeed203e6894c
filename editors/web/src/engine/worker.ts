// A worker that holds an engine, and gives it turns between the page's messages. Its first message is the module.

import { type Instance, instantiate } from "./instance";
import type { Parcel } from "./protocol";

let engine: Instance | undefined;
let outbox: Parcel[] = [];
let timer: ReturnType<typeof setTimeout> | undefined;
let isTurnQueued = false;
// A timer is never sooner than a few milliseconds, and a message is.
const prompter = new MessageChannel();

function work(task: () => void): void {
  try {
    task();
  } catch (error) {
    engine = undefined;
    outbox.push([{ type: "event", event: "mipsc/panic", body: { message: String(error) } }, new Uint8Array()]);
  }
  if (outbox.length > 0) postMessage(outbox, { transfer: outbox.map(([, attachment]) => attachment.buffer) });
  outbox = [];
}

function queueTurn(): void {
  clearTimeout(timer);
  if (!isTurnQueued) prompter.port2.postMessage(null);
  isTurnQueued = true;
}

prompter.port1.onmessage = () =>
  work(() => {
    isTurnQueued = false;
    const wait = engine?.takeTurn() ?? Number.POSITIVE_INFINITY;
    if (wait === 0) queueTurn();
    else if (Number.isFinite(wait)) timer = setTimeout(queueTurn, Math.ceil(wait));
  });

self.onmessage = ({ data }: MessageEvent<WebAssembly.Module | Parcel>) =>
  work(() => {
    if (data instanceof WebAssembly.Module) engine = instantiate(data, (parcel) => outbox.push(parcel));
    else engine?.send(data as Parcel);
    queueTurn();
  });
