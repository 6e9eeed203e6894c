// What the user has asked the debugger to look out for. It outlasts a run, and is dropped with the project.

import { type Signal, signal } from "@preact/signals";
import { type Place, projectId } from "../project/workspace";

export interface Breakpoint extends Place {
  condition: string;
}

export interface Watchpoint {
  dataId: string;
  accessType: "write" | "read" | "readWrite";
  condition: string;
}

export interface Models {
  counts: boolean;
  caches: string[];
  predictors: string[];
}

export const breakpoints: Signal<Breakpoint[]> = signal([]);
export const watchpoints: Signal<Watchpoint[]> = signal([]);
export const watches: Signal<string[]> = signal([]);
export const models: Signal<Models> = signal({ counts: false, caches: [], predictors: [] });

/** Says whether there is one now. */
export function toggleBreakpoint({ file, line }: Place): boolean {
  const others = breakpoints.value.filter((point) => point.file !== file || point.line !== line);
  const isNew = others.length === breakpoints.value.length;
  breakpoints.value = isNew ? [...others, { file, line, condition: "" }] : others;
  return isNew;
}

export function addWatchpoint(dataId: string): void {
  const others = watchpoints.value.filter((point) => point.dataId !== dataId);
  watchpoints.value = [...others, { dataId, accessType: "write", condition: "" }];
}

projectId.subscribe(() => {
  breakpoints.value = [];
  watchpoints.value = [];
  watches.value = [];
});
