// What the page and the engine say to each other, beside the Debug Adapter and Language Server Protocols.

import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Note } from "../../../../runtime/native/src/screen/page/devices.js";
import type { Bytes } from "../bytes";

/** A message, with the bytes that are attached to it. */
export type Parcel = [message: object, attachment: Bytes];

export interface Events {
  /** What Run would run. The dialect is not known while the program has errors. */
  "mipsc/program": { files: string[]; dialect: string | null; reason: string | null };
  "mipsc/launched": { files: string[]; display: { unit: [number, number] } | null; takesKeys: boolean };
  /** The text is attached. */
  "mipsc/print": { stream: "output" | "errors" | "input" };
  /** The program waits for a line, whose start may have been typed ahead. */
  "mipsc/reading": { draft: string };
  /** Red, green and blue for each unit are attached. */
  "mipsc/picture": { columns: number; rows: number };
  "mipsc/digits": { digits: [number, number] };
  "mipsc/note": Note;
  /** The program has changed a file, whose bytes are attached. */
  "mipsc/file": { name: string; exists: boolean };
  "mipsc/panic": { message: string };
  output: DebugProtocol.OutputEvent["body"];
  stopped: DebugProtocol.StoppedEvent["body"];
  exited: DebugProtocol.ExitedEvent["body"];
}

export type Listeners = { [Name in keyof Events]?: (body: Events[Name], attachment: Bytes) => void };

export type Variable = DebugProtocol.Variable & {
  evaluateName: string;
  asAddress?: string;
  pointsTo?: string | null;
  mayBeWords?: boolean;
};

export type Instruction = DebugProtocol.DisassembledInstruction & {
  sourceText?: string;
  encoding?: { format: string; fields: { name: string; bits: string; meaning: string }[] };
};

interface Tally {
  shape: string;
  hits: number;
  misses: number;
}

export interface Cache extends Tally {
  compulsory: number;
  capacity: number;
  conflict: number;
  blocks: { set: number; address: string | null; label: string | null; dirty: boolean; last: "hit" | "miss" | null }[];
}

export interface Measurements {
  instructions: number;
  lines?: { file: string; line: number; instructions: number }[];
  caches?: Cache[];
  predictors?: Tally[];
}

/** The answer to each request of the debugger. */
export interface Answers {
  launch: unknown;
  configurationDone: unknown;
  pause: unknown;
  continue: unknown;
  stepIn: unknown;
  next: unknown;
  stepOut: unknown;
  stepBack: unknown;
  reverseContinue: unknown;
  setBreakpoints: DebugProtocol.SetBreakpointsResponse["body"];
  setDataBreakpoints: DebugProtocol.SetDataBreakpointsResponse["body"];
  stackTrace: DebugProtocol.StackTraceResponse["body"];
  scopes: DebugProtocol.ScopesResponse["body"];
  variables: { variables: Variable[] };
  evaluate: Variable;
  setExpression: unknown;
  disassemble: { instructions: Instruction[] };
  "mipsc/backToWrite": unknown;
  "mipsc/setModels": unknown;
  "mipsc/measurements": Measurements;
  /** Takes `text`, and `isRepeat` for a key that is being held down. */
  "mipsc/type": unknown;
  "mipsc/endInput": unknown;
  /** Takes the `key` of the Digital Lab Sim that is down, or null. */
  "mipsc/holdKey": unknown;
}
