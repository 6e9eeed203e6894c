// The language server, in a worker of its own so that it answers while a program runs.

import { effect, type Signal, signal } from "@preact/signals";
import type { Diagnostic, Position } from "vscode-languageserver-types";
import { Connection } from "./engine/connection";
import type { Events } from "./engine/protocol";
import { notify } from "./notices";
import { textOf } from "./project/content";
import { isSource, launchConfiguration } from "./project/format";
import { fileName, files, projectId, settings } from "./project/workspace";

/** How long the typing has to pause before the text is checked. */
const PAUSE = 250;

export const diagnostics: Signal<ReadonlyMap<string, Diagnostic[]>> = signal(new Map());
export const program: Signal<Events["mipsc/program"] | undefined> = signal();

const uriOf = (name: string): string => `mipsc:file?${new URLSearchParams({ name })}`;
export const nameOf = (uri: string): string => new URL(uri).searchParams.get("name") ?? "";

let server: Connection | undefined;
let opened: string | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

function start(): Connection {
  const listeners = {
    "mipsc/program"(body: Events["mipsc/program"]) {
      program.value = body;
    },
    "mipsc/panic"({ message }: Events["mipsc/panic"]) {
      notify(`mipsc could not check this text, which is a bug in mipsc: ${message}`);
      server?.close();
      server = opened = undefined;
    },
  };
  const connection = new Connection(listeners, (published: { uri: string; diagnostics: Diagnostic[] }) => {
    diagnostics.value = new Map(diagnostics.value).set(nameOf(published.uri), published.diagnostics);
  });
  connection.askLanguageServer("initialize", { capabilities: {} });
  return connection;
}

function update(): Connection {
  clearTimeout(timer);
  timer = undefined;
  server ??= start();
  const name = fileName.peek();
  const content = isSource(name) ? files.peek().get(name) : undefined;
  const text = content && textOf(content);
  server.share(files.peek());
  if (opened) server.send({ method: "textDocument/didClose", params: { textDocument: { uri: opened } } });
  opened = text === undefined ? undefined : uriOf(name);
  if (opened) server.send({ method: "textDocument/didOpen", params: { textDocument: { uri: opened, text } } });
  server.send({ ...launchConfiguration(settings.peek(), name), type: "settings" });
  return server;
}

/** Asks about a place in the file that is in the editor. */
export function askAt<T>(method: string, position: Position): Promise<T | null> {
  const current = timer === undefined && server ? server : update();
  return opened
    ? current.askLanguageServer(method, { textDocument: { uri: opened }, position })
    : Promise.resolve(null);
}

export function followWorkspace(): void {
  let shown = "";
  effect(() => {
    const place = `${projectId.value}/${fileName.value}`;
    // Reading these is what makes the effect follow them.
    [files.value, settings.value];
    clearTimeout(timer);
    timer = setTimeout(update, place === shown ? PAUSE : 0);
    if (place !== shown) diagnostics.value = new Map();
    shown = place;
  });
}
