// The browser's storage, with a copy in memory that goes on working if it fails.
//
// Each change is written at once, so a crash loses nothing, and each file is an entry of its own, so two tabs do not
// undo each other's work.

import { type Signal, signal } from "@preact/signals";
import type { Content } from "./content";
import { isContent, isHeading, type Settings, VERSION } from "./format";

const PREFIX = "mipsc/";

/** The key `ID` has a project's heading, and `ID/NAME` has one of its files. */
export type Entry = { name: string; settings: Settings } | Content;

export const entries: Signal<ReadonlyMap<string, Entry>> = signal(new Map());
/** The keys whose entries are only in memory. */
export const unstored: Signal<ReadonlySet<string>> = signal(new Set());
/** The projects that have an entry which this release cannot read. They are left just as they are. */
export const unreadable: Signal<ReadonlySet<string>> = signal(new Set());

/** The text of each entry as it was last seen in storage. */
const seen = new Map<string, string>();

function parse(key: string, text: string): Entry | undefined {
  try {
    const { version, ...entry } = JSON.parse(text);
    return version === VERSION && (key.includes("/") ? isContent : isHeading)(entry) ? entry : undefined;
  } catch {
    return undefined;
  }
}

/** Takes in whatever has changed in storage. */
function refresh(): void {
  const stored = new Map<string, string>();
  try {
    for (const [key, text] of Object.entries(localStorage)) {
      if (key.startsWith(PREFIX)) stored.set(key.slice(PREFIX.length), text);
    }
  } catch {
    return;
  }
  const next = new Map(entries.value);
  for (const key of new Set([...seen.keys(), ...stored.keys()])) {
    const text = stored.get(key);
    if (text === seen.get(key) || unstored.value.has(key)) continue;
    const entry = text === undefined ? undefined : parse(key, text);
    if (text === undefined) seen.delete(key);
    else seen.set(key, text);
    if (entry) next.set(key, entry);
    else next.delete(key);
    if (!entry && text !== undefined) unreadable.value = new Set(unreadable.value).add(key.split("/")[0]);
  }
  entries.value = next;
}

function persist(key: string, entry: Entry | undefined): boolean {
  try {
    const text = entry && JSON.stringify({ version: VERSION, ...entry });
    if (text) localStorage.setItem(PREFIX + key, text);
    else localStorage.removeItem(PREFIX + key);
    if (text) seen.set(key, text);
    else seen.delete(key);
    return true;
  } catch {
    return !entry;
  }
}

/** Sets or removes entries. A removal may have made room, so those that did not fit are then tried again. */
export function store(changes: [key: string, entry: Entry | undefined][]): void {
  const next = new Map(entries.value);
  for (const [key, entry] of changes) {
    if (entry) next.set(key, entry);
    else next.delete(key);
  }
  const keys = new Set([
    ...changes.map(([key]) => key),
    ...(changes.every(([, entry]) => entry) ? [] : unstored.value),
  ]);
  const failed = [...keys].filter((key) => !persist(key, next.get(key)));
  unstored.value = new Set([...[...unstored.value].filter((key) => !keys.has(key)), ...failed]);
  entries.value = next;
}

/** A small choice of the user's, which it does no harm to lose. */
export function preference(name: string, usual: string): Signal<string> {
  const key = `mipsc-${name}`;
  const chosen = signal(usual);
  try {
    chosen.value = localStorage.getItem(key) ?? usual;
  } catch {
    return chosen;
  }
  chosen.subscribe((value) => {
    try {
      localStorage.setItem(key, value);
    } catch {
      // The storage is full, and the page says that of the work itself.
    }
  });
  return chosen;
}

refresh();
addEventListener("storage", refresh);
// A tab that the browser had frozen has missed events.
addEventListener("pageshow", refresh);
addEventListener("focus", refresh);
addEventListener("beforeunload", (event) => unstored.value.size > 0 && event.preventDefault());
