// Version 1 of what is stored and linked. Every later release has to read it; tests/released has samples.

import type { Content } from "./content";

export const VERSION = 1;
export const MOST_FILES = 200;
export const MOST_BYTES = 16 << 20;

/** The keys are those of a launch configuration. `args` and `files` are written as on a command line. */
export type Settings = Partial<
  Record<
    "dialect" | "seed" | "args" | "files" | "input" | "entry" | "memory" | "exceptionFile" | "display" | "speed",
    string
  > &
    Record<"delaySlots" | "selfModifying" | "sanitize", boolean>
>;

export interface Project {
  name: string;
  settings: Settings;
  files: [name: string, content: Content][];
}

type Unknown = Record<string, unknown>;

export const isContent = (value: Unknown | null): boolean =>
  "text" in Object(value)
    ? typeof value?.text === "string"
    : /^[A-Za-z0-9+/]*={0,2}$/.test(String(value?.base64 ?? "?"));

export const isHeading = (value: Unknown | null): boolean =>
  typeof value?.name === "string" &&
  Object.values(value.settings ?? [null]).every((setting) => ["string", "boolean"].includes(typeof setting));

export const isSource = (name: string): boolean => /\.(s|asm|mips|inc)(\.txt)?$/i.test(name);

/** Why a file cannot have this name, if it cannot. */
export function objectionToName(name: string): string | undefined {
  if (name.length > 200) return "That name is too long.";
  const isPlain = name.split("/").every((part) => !["", ".", ".."].includes(part) && !/[\p{Cc}\\]/u.test(part));
  return isPlain ? undefined : "That cannot be the name of a file.";
}

const words = (text: unknown): string[] =>
  Array.from(
    String(text ?? "").matchAll(/"([^"]*)"|'([^']*)'|\S+/g),
    ([word, double, single]) => double ?? single ?? word,
  );

export function launchConfiguration(settings: Settings, program: string): object {
  return { ...settings, args: words(settings.args), files: words(settings.files), program };
}
