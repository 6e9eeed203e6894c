// Lists of registers and of memory, and what can be done with the one that is selected.

import { type Signal, signal, useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { addWatchpoint } from "../run/points";
import type { Run } from "../run/run";
import { VERBATIM } from "../views/dialogs";
import { type Marked, numberStyle, scopeOf, useAnswer, useValues, variablesOf } from "./answers";

const PAGE = 100;
const MOST_LABELS = 300;

export const selected: Signal<{ expression: string; from: HTMLElement } | undefined> = signal();

/** In its natural form, a value that looks like an address is one. */
const shown = ({ value, asAddress }: Marked): string => (numberStyle.value ? value : (asAddress ?? value));

export function Value({ variable, isFirst = true }: { variable: Marked; isFirst?: boolean }): JSX.Element {
  const { name, value, evaluateName: expression, pointsTo, hasChanged } = variable;
  function select({ currentTarget }: MouseEvent): void {
    selected.value = { expression, from: currentTarget as HTMLElement };
  }
  return (
    <button
      type="button"
      class={hasChanged ? "value changed" : "value"}
      tabIndex={isFirst ? 0 : -1}
      aria-current={selected.value?.expression === expression}
      title={`${expression} = ${value}`}
      onClick={select}
    >
      <span class="name">{name}</span> <span class="number">{shown(variable)}</span>
      {pointsTo && <span class="target"> → {pointsTo}</span>}
      {hasChanged && <span class="unseen">, changed</span>}
    </button>
  );
}

/** A list is one stop for Tab, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(".value")];
  if (!step) return;
  event.preventDefault();
  buttons[buttons.indexOf(event.target as HTMLElement) + step]?.focus();
}

export function Values({ values, kind }: { values: Marked[]; kind: string }): JSX.Element {
  const widest = values.reduce((most, variable) => Math.max(most, variable.name.length + shown(variable).length), 0);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only passes the focus among its buttons.
    <div class={`values ${kind}`} style={{ "--widest": `${widest + 2.5}ch` }} onKeyDown={moveFocus}>
      {values.map((variable, index) => (
        <Value key={variable.evaluateName} variable={variable} isFirst={index === 0} />
      ))}
    </div>
  );
}

function useScope(run: Run, name: string): Marked[] {
  return useValues(run, async (style) => variablesOf(run, (await scopeOf(run, name))?.variablesReference ?? 0, style));
}

export function Registers({ run, scope }: { run: Run; scope: string }): JSX.Element {
  return <Values values={useScope(run, scope)} kind="registers" />;
}

interface ElementsProps {
  run: Run;
  reference: number;
  count: number;
  mayBeWords?: boolean;
}

function Elements({ run, reference, count, mayBeWords }: ElementsProps): JSX.Element {
  const [start, isWords] = [useSignal(0), useSignal(false)];
  const ask = (style: string) => variablesOf(run, reference, style + (isWords.value ? "w" : ""), PAGE, start.value);
  const values = useValues(run, ask, [start.value, isWords.value]);
  const total = isWords.value ? count / 4 : count;
  function goTo(wanted: number): void {
    start.value = Math.max(0, Math.min(Math.floor(wanted) || 0, total - 1));
  }
  function switchSize(): void {
    isWords.value = !isWords.value;
    start.value = 0;
  }
  return (
    <div class="elements">
      <div class="options">
        {mayBeWords && (
          <label>
            <input type="checkbox" checked={isWords.value} onChange={switchSize} /> As words
          </label>
        )}
        {total > PAGE && (
          <label>
            From{" "}
            <input
              type="number"
              min={0}
              step={PAGE}
              value={start.value}
              onChange={(event) => goTo(event.currentTarget.valueAsNumber)}
            />{" "}
            of {total.toLocaleString("en")}
          </label>
        )}
      </div>
      <Values values={values} kind="cells" />
    </div>
  );
}

/** It shows what it holds only while it is open, so that nothing closed is asked for. */
export function Fold({ summary, children }: { summary: ComponentChildren; children: ComponentChildren }): JSX.Element {
  const isOpen = useSignal(false);
  return (
    <details
      class="fold"
      onToggle={(event) => {
        isOpen.value = event.currentTarget.open;
      }}
    >
      <summary>{summary}</summary>
      {isOpen.value && children}
    </details>
  );
}

export function Data({ run }: { run: Run }): JSX.Element {
  const values = useScope(run, "Data");
  const heap = useAnswer(run, () => scopeOf(run, "Heap"));
  // A program's prompts would otherwise bury its variables.
  const isText = ({ value }: Marked) => value.startsWith('"');
  const [texts, others] = [values.filter(isText), values.filter((variable) => !isText(variable))];
  const row = (variable: Marked) =>
    variable.indexedVariables ? (
      <Fold
        key={variable.name}
        summary={
          <span class={variable.hasChanged ? "value changed" : "value"}>
            <span class="name">{variable.name}</span> <span class="number">{variable.value}</span>
          </span>
        }
      >
        <Elements
          run={run}
          reference={variable.variablesReference}
          count={variable.indexedVariables}
          mayBeWords={variable.mayBeWords}
        />
      </Fold>
    ) : (
      <Value key={variable.name} variable={variable} />
    );
  return (
    <div class="data">
      {others.slice(0, MOST_LABELS).map(row)}
      {others.length > MOST_LABELS && <p class="faint">There are more labels. Name one under Watch to see it.</p>}
      {heap && (
        <Fold summary="Heap">
          <Elements run={run} reference={heap.variablesReference} count={heap.indexedVariables ?? 0} />
        </Fold>
      )}
      {texts.length > 0 && (
        <Fold
          summary={<span class={texts.some((text) => text.hasChanged) ? "changed" : ""}>Strings ({texts.length})</span>}
        >
          <Values values={texts} kind="rows" />
        </Fold>
      )}
      {values.length === 0 && !heap && <p class="faint">The program has no labelled data.</p>}
    </div>
  );
}

export function Selection({ run, expression }: { run: Run; expression: string }): JSX.Element {
  const [objection, first] = [useSignal(""), useRef<HTMLButtonElement>(null)];
  const variable = useAnswer(run, () => run.ask("evaluate", { expression, format: { style: numberStyle.value } }));
  useLayoutEffect(() => first.current?.focus(), []);

  function close(): void {
    selected.value?.from.focus();
    selected.value = undefined;
  }

  function attempt(work: Promise<void>): void {
    objection.value = "";
    work.catch((error: Error) => {
      objection.value = error.message;
    });
  }

  function set(event: SubmitEvent): void {
    event.preventDefault();
    const form = event.target as HTMLFormElement;
    attempt(run.set(expression, String(new FormData(form).get("value"))).then(() => form.reset()));
  }

  function watch(): void {
    addWatchpoint(expression);
    close();
  }

  return (
    <form
      class="selection"
      aria-label="The selected value"
      onSubmit={set}
      onKeyDown={({ key }) => key === "Escape" && close()}
    >
      <div class="heading">
        <code>
          {expression} = {variable?.value}
        </code>
        <button type="button" class="quiet" aria-label="Close" onClick={close}>
          ×
        </button>
      </div>
      <div class="row">
        <button type="button" ref={first} onClick={() => attempt(run.move("mipsc/backToWrite", { expression }))}>
          Back to where it was written
        </button>
        <button type="button" onClick={watch}>
          Pause at writes
        </button>
      </div>
      <div class="row">
        <input name="value" aria-label="New value" placeholder="New value" required {...VERBATIM} />
        <button type="submit">Set</button>
      </div>
      <p class="objection" role="alert">
        {objection.value}
      </p>
    </form>
  );
}
