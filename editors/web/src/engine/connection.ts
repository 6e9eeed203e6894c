// The page's end of a worker.

import { batch } from "@preact/signals";
import { type Bytes, fromBase64, unpack } from "../bytes";
import { bytesOf, type Content } from "../project/content";
import type { Answers, Events, Listeners, Parcel } from "./protocol";

/** The fields of both protocols' messages. */
interface Incoming {
  event?: keyof Events;
  body?: never;
  request_seq?: number;
  success?: boolean;
  message?: string;
  id?: number;
  result?: never;
  error?: { message: string };
  method?: string;
  params?: never;
}

const compiled: Promise<WebAssembly.Module> = unpack(fromBase64(ENGINE)).arrayBuffer().then(WebAssembly.compile);
const script: string = URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" }));

export class Connection {
  #worker = new Worker(script);
  #started = compiled.then((module) => this.#worker.postMessage(module));
  #sequence = 0;
  #waiting = new Map<number, { resolve(answer: never): void; reject(error: Error): void }>();
  #files: ReadonlyMap<string, Content> = new Map();
  #isClosed = false;

  constructor(
    private listeners: Listeners,
    private notified: (parameters: never) => void = () => {},
  ) {
    this.#worker.onmessage = ({ data }: MessageEvent<Parcel[]>) =>
      batch(() => {
        for (const [message, attachment] of data) if (!this.#isClosed) this.#take(message, attachment);
      });
  }

  /** It fails in a browser that is too old for the engine. */
  static whenUsable(): Promise<unknown> {
    return compiled;
  }

  #take(message: Incoming, attachment: Bytes): void {
    const id = message.request_seq ?? message.id ?? -1;
    const waiter = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (message.event) this.listeners[message.event]?.(message.body as never, attachment);
    else if (message.method) this.notified(message.params as never);
    else if (message.success === false || message.error) waiter?.reject(new Error((message.error ?? message).message));
    else waiter?.resolve((message.body ?? message.result) as never);
  }

  send(message: object, attachment: Bytes = new Uint8Array()): void {
    this.#started.then(() => this.#worker.postMessage([message, attachment]));
  }

  #await<T>(message: (id: number) => object): Promise<T> {
    const id = ++this.#sequence;
    this.send(message(id));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  askDebugger<Command extends keyof Answers>(command: Command, parameters: object = {}): Promise<Answers[Command]> {
    return this.#await((seq) => ({ type: "request", seq, command, arguments: parameters }));
  }

  askLanguageServer<T>(method: string, params: object): Promise<T> {
    return this.#await((id) => ({ id, method, params }));
  }

  /** Makes the engine's files the same as these. */
  share(files: ReadonlyMap<string, Content>): void {
    for (const name of this.#files.keys()) if (!files.has(name)) this.send({ type: "removal", name });
    for (const [name, content] of files) {
      if (this.#files.get(name) !== content) this.send({ type: "file", name }, bytesOf(content));
    }
    this.#files = files;
  }

  /** Ends the worker, whatever it is doing. Requests that are under way are never answered. */
  close(): void {
    this.#isClosed = true;
    this.#worker.terminate();
  }
}
