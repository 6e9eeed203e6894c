// One run of the program. Every run is under the debugger, so any can be paused and taken back.

import { computed, effect, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { type Picture, Speaker } from "../../../../runtime/native/src/screen/page/devices.js";
import { Connection } from "../engine/connection";
import type { Answers, Events, Listeners, Measurements } from "../engine/protocol";
import { contentOf } from "../project/content";
import { launchConfiguration, objectionToName } from "../project/format";
import { fileName, files, type Place, reveal, settings, writeFiles } from "../project/workspace";
import { breakpoints, models, watchpoints } from "./points";
import { Printed } from "./printed";

/** How often the values are shown afresh while the program runs. */
const TICK = 250;
const MOST_MESSAGES = 100;

/** A run is `stepping` for the first tick of a step, so that the controls do not flicker. `gone` has no worker. */
export type Phase = "running" | "stepping" | "reading" | "paused" | "faulted" | "ended" | "gone";
export type Motion = "continue" | "stepIn" | "next" | "stepOut" | "stepBack" | "reverseContinue" | "mipsc/backToWrite";

export class Run {
  readonly phase: Signal<Phase> = signal("running");
  /** Why the run is at rest, or what its last step changed. */
  readonly remark: Signal<string> = signal("");
  /** It rises whenever the machine's values may have changed. */
  readonly moment: Signal<number> = signal(0);
  /** The next instruction, while the run is at rest. */
  readonly place: Signal<Place | undefined> = signal();
  readonly launched: Signal<Events["mipsc/launched"] | undefined> = signal();
  readonly measurements: Signal<Measurements | undefined> = signal();
  /** Errors and warnings, as the command line prints them. */
  readonly messages: Signal<string[]> = signal([]);
  /** Why the debugger refused a breakpoint, a watchpoint or the models. */
  readonly refusals: Signal<ReadonlyMap<object, string>> = signal(new Map());
  readonly draft: Signal<string> = signal("");
  readonly picture: Signal<Picture | undefined> = signal();
  readonly digits: Signal<[number, number] | undefined> = signal();
  readonly printed = new Printed();
  isStepping = false;

  readonly #files = files.value;
  readonly #settings = JSON.stringify(settings.value);
  /** Whether the source or the settings have changed since the run began. */
  readonly isStale: ReadonlySignal<boolean> = computed(
    () =>
      JSON.stringify(settings.value) !== this.#settings ||
      (this.launched.value?.files ?? []).some((name) => files.value.get(name) !== this.#files.get(name)),
  );

  readonly #speaker = new Speaker();
  readonly #engine = new Connection(this.#listeners());
  readonly #effects: (() => void)[] = [];
  #ticker: ReturnType<typeof setTimeout> | undefined;

  constructor(stopOnEntry: boolean) {
    this.#engine.share(this.#files);
    this.ask("launch", { ...launchConfiguration(settings.value, fileName.value), stopOnEntry }).then(
      () => {
        this.#effects.push(
          effect(() => this.#sendBreakpoints()),
          effect(() => this.#sendWatchpoints()),
          effect(() => this.#sendModels()),
        );
        this.ask("configurationDone");
        this.#tickLater();
      },
      ({ message }: Error) => this.stop("The program did not assemble", message),
    );
  }

  ask<Command extends keyof Answers>(command: Command, parameters?: object): Promise<Answers[Command]> {
    return this.#engine.askDebugger(command, parameters);
  }

  async move(motion: Motion, parameters: object = {}): Promise<void> {
    const phase = this.phase.value;
    this.isStepping = motion !== "continue";
    this.phase.value = this.isStepping ? "stepping" : "running";
    this.remark.value = "";
    this.#tickLater();
    await this.ask(motion, parameters).catch((error: Error) => {
      clearTimeout(this.#ticker);
      this.phase.value = phase;
      throw error;
    });
  }

  /** After a fault or an exit, the run can then go on from the instruction that ended it. */
  async set(expression: string, value: string): Promise<void> {
    await this.ask("setExpression", { expression, value });
    if (["faulted", "ended"].includes(this.phase.value)) this.#rest("paused");
    else this.#refresh();
  }

  type(text: string, isRepeat = false): void {
    this.#resume();
    this.ask("mipsc/type", { text, isRepeat });
  }

  endInput(): void {
    this.#resume();
    this.ask("mipsc/endInput");
  }

  stop(remark = "Stopped", message?: string): void {
    this.#engine.close();
    this.#speaker.switchOff();
    clearTimeout(this.#ticker);
    for (const dispose of this.#effects) dispose();
    if (message) this.#say(message);
    this.phase.value = "gone";
    this.remark.value = remark;
    this.place.value = undefined;
  }

  #resume(): void {
    if (this.phase.value !== "reading") return;
    this.phase.value = "running";
    this.draft.value = "";
    this.#tickLater();
  }

  #say(message: string): void {
    const messages = this.messages.value;
    if (!messages.includes(message)) this.messages.value = [...messages, message].slice(-MOST_MESSAGES);
  }

  /** A fault's report stays while the user looks back from it, and goes once the run has ended in another way. */
  #forgetFault(): void {
    this.messages.value = this.messages.value.filter((message) => !message.startsWith("error"));
  }

  async #refresh(): Promise<void> {
    this.moment.value = this.moment.peek() + 1;
    this.measurements.value = await this.ask("mipsc/measurements");
  }

  /** The next tick waits for this one's answer, so a slow engine is not buried in requests. */
  #tickLater(): void {
    clearTimeout(this.#ticker);
    this.#ticker = setTimeout(async () => {
      this.phase.value = "running";
      this.place.value = undefined;
      await this.#refresh();
      if (this.phase.value === "running") this.#tickLater();
    }, TICK);
  }

  async #rest(phase: Phase): Promise<void> {
    clearTimeout(this.#ticker);
    this.phase.value = phase;
    this.#refresh();
    const { stackFrames } = await this.ask("stackTrace", { levels: 8 });
    const frame = phase === "ended" ? undefined : stackFrames.find(({ source }) => this.#files.has(source?.path ?? ""));
    this.place.value = frame && { file: frame.source?.path ?? "", line: frame.line };
    // A prompt is no reason to take the editor away from what the user is reading.
    if (this.place.value && phase !== "reading" && !this.isStale.value) reveal(this.place.value, false);
  }

  #refuse(subject: object, why: string | undefined): void {
    const refusals = new Map(this.refusals.value);
    if (why) refusals.set(subject, why);
    else refusals.delete(subject);
    this.refusals.value = refusals;
  }

  async #setPoints(command: "setBreakpoints" | "setDataBreakpoints", points: object[], source?: object): Promise<void> {
    const answer = await this.ask(command, { source, breakpoints: points });
    for (const [index, { message }] of answer.breakpoints.entries()) this.#refuse(points[index], message);
  }

  #sendBreakpoints(): void {
    // The lines of an edited file are no longer those of the program.
    for (const path of this.isStale.value ? [] : (this.launched.value?.files ?? [])) {
      this.#setPoints(
        "setBreakpoints",
        breakpoints.value.filter(({ file }) => file === path),
        { path },
      );
    }
  }

  #sendWatchpoints(): void {
    this.#setPoints("setDataBreakpoints", watchpoints.value);
  }

  #sendModels(): void {
    const wanted = models.value;
    this.ask("mipsc/setModels", wanted).then(
      () => this.#refresh(),
      ({ message }: Error) => this.#refuse(wanted, message),
    );
  }

  #listeners(): Listeners {
    return {
      "mipsc/launched": (launched) => {
        this.launched.value = launched;
      },
      "mipsc/print": (_, bytes) => this.printed.add(bytes),
      "mipsc/reading": ({ draft }) => {
        this.draft.value = draft;
        this.#rest("reading");
      },
      "mipsc/picture": (size, rgb) => {
        this.picture.value = { ...size, rgb };
      },
      "mipsc/digits": ({ digits }) => {
        this.digits.value = digits;
      },
      "mipsc/note": (note) => {
        this.#speaker.switchOn();
        this.#speaker.play(note);
      },
      "mipsc/file": ({ name, exists }, bytes) => {
        if (objectionToName(name)) this.#say(`warning: the project cannot keep a file named ${JSON.stringify(name)}`);
        else writeFiles([[name, exists ? contentOf(bytes) : undefined]]);
      },
      "mipsc/panic": ({ message }) =>
        this.stop("mipsc failed", `error: this is a bug in mipsc, or the browser is out of memory: ${message}`),
      output: ({ output, category, data }) => {
        if (category === "stderr") this.#forgetFault();
        if (data?.changes) this.remark.value = output.trimEnd().replaceAll("\n", ", ");
        else this.#say(output);
      },
      stopped: ({ reason, description }) => {
        const usual = { breakpoint: "at a breakpoint", entry: "at the start" }[reason];
        this.remark.value = description ?? usual ?? this.remark.value;
        this.#rest(reason === "exception" ? "faulted" : "paused");
      },
      exited: ({ exitCode }) => {
        this.#forgetFault();
        this.remark.value = `Ended with status ${exitCode}`;
        this.#rest("ended");
      },
    };
  }
}
