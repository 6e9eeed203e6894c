// The present run, and the commands that the buttons and the keys give it.

import { computed, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { program } from "../language";
import { notify } from "../notices";
import { projectId } from "../project/workspace";
import { type Motion, type Phase, Run } from "./run";

export interface Command {
  label: string;
  hint: string;
  keys: string[];
  /** It is missing while the command cannot be given. */
  act?: () => void;
}

export const run: Signal<Run | undefined> = signal();
/** The run, if it can be asked about the machine. */
export const liveRun: ReadonlySignal<Run | undefined> = computed(() =>
  run.value?.launched.value && run.value.phase.value !== "gone" ? run.value : undefined,
);
/** Whether a step is one machine word, and not one line of the source. */
export const stepsByWord: Signal<boolean> = signal(false);
/** Whether the console should take the keys. */
export const consoleWanted: Signal<boolean> = signal(false);

projectId.subscribe(() => {
  run.peek()?.stop();
  run.value = undefined;
});

function start(stopOnEntry: boolean): void {
  run.value?.stop();
  notify("");
  run.value = new Run(stopOnEntry);
}

/** A run of source that has since changed, or of another program than the one in the editor, is only to be replaced. */
const phase: ReadonlySignal<Phase> = computed(() => {
  const current = run.value;
  const running = current?.launched.value?.files;
  const isAnother = running && program.value?.files.some((name) => !running.includes(name));
  return !current || current.isStale.value || isAnother ? "gone" : current.phase.value;
});

const move = (motion: Motion) => () =>
  run.value?.move(motion, { granularity: stepsByWord.value ? "instruction" : "line" });

function forward(motion: Motion): Command["act"] {
  if (phase.value === "stepping") return () => {};
  if (phase.value === "paused") return move(motion);
  return ["gone", "ended"].includes(phase.value) && motion !== "stepOut" ? () => start(true) : undefined;
}

function backward(motion: Motion): Command["act"] {
  if (phase.value === "stepping") return () => {};
  return ["paused", "reading", "faulted", "ended"].includes(phase.value) ? move(motion) : undefined;
}

function principal(): Command {
  const keys = ["F5", "Ctrl+Enter"];
  const playing = (act: () => void) => () => {
    act();
    consoleWanted.value = true;
  };
  switch (phase.value) {
    case "running":
    case "reading":
      return { label: "Pause", hint: "Pause, to look at the machine", keys, act: () => run.value?.ask("pause") };
    case "paused":
    case "stepping":
      return { label: "Continue", hint: "Go on to the next breakpoint", keys, act: playing(move("continue")) };
    default:
      return { label: "Run", hint: "Run the program from its start", keys, act: playing(() => start(false)) };
  }
}

/** In groups. F5, F7 and F8 are as in MARS. */
export const commands: ReadonlySignal<Command[][]> = computed(() => {
  const canStop = run.value && run.value.phase.value !== "gone";
  return [
    [
      principal(),
      { label: "Stop", hint: "End this run", keys: ["Shift+F5"], act: canStop ? () => run.value?.stop() : undefined },
    ],
    [
      { label: "Step", hint: "Run one instruction", keys: ["F7"], act: forward("stepIn") },
      { label: "Over", hint: "Step, but run a call to its end", keys: ["F6"], act: forward("next") },
      { label: "Out", hint: "Run until this routine returns", keys: ["Shift+F6"], act: forward("stepOut") },
    ],
    [
      { label: "Back", hint: "Undo one instruction", keys: ["F8"], act: backward("stepBack") },
      {
        label: "Rewind",
        hint: "Go back to the last breakpoint or watchpoint",
        keys: ["Shift+F8"],
        act: backward("reverseContinue"),
      },
    ],
  ];
});
