// The console: what the program printed, the line being typed, and the engine's reports.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Console } from "../../../../runtime/native/src/screen/page/console.js";
import { characterOf } from "../../../../runtime/native/src/screen/page/devices.js";
import { consoleWanted, run } from "../run/commands";
import type { Run } from "../run/run";
import { VERBATIM } from "./dialogs";
import { Report } from "./report";

const takesInput = (current: Run): boolean => !["gone", "ended", "faulted"].includes(current.phase.value);

/** A game takes each key as it is pressed. Any other program takes lines, which can be edited until Enter. */
const takesKeys = (current: Run): boolean =>
  Boolean(current.launched.value?.takesKeys) && current.phase.value !== "reading";

/** Gives the program a key, if it is one for the program. */
export function pressKey(current: Run, event: KeyboardEvent): void {
  const character = characterOf(event);
  if (character === undefined || !takesInput(current)) return;
  event.preventDefault();
  current.type(character, event.repeat);
}

function Line({ current }: { current: Run }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const isReading = current.phase.value === "reading";

  function send(more: string): void {
    if (!field.current) return;
    if (field.current.value + more) current.type(field.current.value + more);
    field.current.value = "";
    fit();
  }

  function fit(): void {
    field.current?.style.setProperty("width", `${field.current.value.length + 2}ch`);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { value, selectionStart, selectionEnd } = event.target as HTMLInputElement;
    if (event.isComposing) return;
    if (event.ctrlKey && event.key === "d") {
      event.preventDefault();
      send("");
      current.endInput();
    } else if (event.ctrlKey && event.key === "c" && selectionStart === selectionEnd) current.ask("pause");
    else if (takesKeys(current) || (event.key === "Backspace" && !value && current.draft.value))
      pressKey(current, event);
    else if (event.key === "Enter") send("\n");
  }

  /** A field would make one line of several. */
  function onPaste(event: ClipboardEvent): void {
    const [input, text] = [
      event.target as HTMLInputElement,
      event.clipboardData?.getData("text").replace(/\r\n?/g, "\n") ?? "",
    ];
    const end = text.lastIndexOf("\n") + 1;
    if (end === 0) return;
    event.preventDefault();
    const after = text.slice(end) + input.value.slice(input.selectionEnd ?? 0);
    input.value = input.value.slice(0, input.selectionStart ?? 0);
    send(text.slice(0, end));
    input.value = after;
    fit();
  }

  useLayoutEffect(() => {
    // Someone who has gone back to the editor keeps the keys, unless they are stepping.
    const isEditing = document.activeElement?.closest(".cm-editor, form") && !current.isStepping;
    if (isReading && !isEditing) field.current?.focus();
  }, [isReading]);

  return (
    <>
      {current.draft.value}
      <input
        ref={field}
        class={isReading ? "line reading" : "line"}
        aria-label="Input for the program"
        enterkeyhint="send"
        onKeyDown={onKeyDown}
        onInput={() => (takesKeys(current) ? send("") : fit())}
        onPaste={onPaste}
        {...VERBATIM}
      />
    </>
  );
}

export function focusConsole(): void {
  document.querySelector<HTMLElement>(".screen input")?.focus();
}

function Screen({ current }: { current: Run }): JSX.Element {
  const [screen, output] = [useRef<HTMLDivElement>(null), useRef<HTMLSpanElement>(null)];
  useLayoutEffect(() => {
    const printer = new Console(output.current as HTMLElement, screen.current as HTMLElement);
    current.printed.showWith((bytes) => printer.write(bytes));
  }, []);
  useLayoutEffect(() => {
    if (consoleWanted.value) focusConsole();
    consoleWanted.value = false;
  }, [consoleWanted.value]);
  const messages = current.messages.value;
  // A report takes room from the screen, whose last lines are the ones that matter.
  useLayoutEffect(() => {
    screen.current?.scrollTo(0, screen.current.scrollHeight);
    screen.current?.nextElementSibling?.querySelector(".error")?.scrollIntoView({ block: "start" });
  }, [messages]);
  return (
    <>
      {/* biome-ignore lint/a11y: the keyboard reaches the field itself, and has to be able to scroll the output. */}
      <div class="screen" ref={screen} tabIndex={0} onClick={() => !getSelection()?.toString() && focusConsole()}>
        <span ref={output} role="log" aria-label="The program's output" />
        {takesInput(current) && <Line current={current} />}
      </div>
      <div class="reports" aria-live="polite">
        {messages.map((text) => (
          <Report key={text} text={text} />
        ))}
      </div>
    </>
  );
}

function describe(current: Run): string {
  const { file, line } = current.place.value ?? {};
  const [at, remark] = [file ? ` at ${file}:${line}` : "", current.remark.value];
  switch (current.phase.value) {
    case "running":
      return "Running";
    case "reading":
      return "Waiting for input";
    case "faulted":
      return `Failed${at}. Back goes to what led up to it`;
    case "paused":
    case "stepping":
      return `Paused${at}${remark && ` · ${remark}`}`;
    default:
      return remark;
  }
}

export function Terminal(): JSX.Element {
  const current = run.value;
  const instructions = current?.measurements.value?.instructions;
  const isOld = current?.isStale.value && current.phase.value !== "gone";
  return (
    <section class="terminal" aria-label="Console">
      <div class="heading">
        <h2>Console</h2>
        <span id="status" role="status">
          {current ? describe(current) : "Ready"}
          {isOld && " · changed since this run began"}
        </span>
        {current?.phase.value === "reading" && (
          <button type="button" class="quiet" title="Ctrl+D" onClick={() => current.endInput()}>
            End input
          </button>
        )}
        {instructions !== undefined && (
          <span class="faint">
            {instructions.toLocaleString("en")} {instructions === 1 ? "instruction" : "instructions"}
          </span>
        )}
      </div>
      {current ? (
        <Screen key={current} current={current} />
      ) : (
        <div class="screen idle">Press Run to start the program, or Step to follow it a line at a time.</div>
      )}
    </section>
  );
}
