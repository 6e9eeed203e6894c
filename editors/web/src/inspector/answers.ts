// Keeping a view up to date with the machine.

import { type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Variable } from "../engine/protocol";
import { preference } from "../project/storage";
import type { Run } from "../run/run";

/** A letter of the debugger's `print`, or none for each value's natural form. */
export const numberStyle: Signal<string> = preference("numbers", "");

/** The answer to a question, which is asked again whenever the run moves. The last answer stands meanwhile. */
export function useAnswer<T>(run: Run, ask: () => Promise<T>, inputs: unknown[] = []): T | undefined {
  const answer = useSignal<T | undefined>();
  useLayoutEffect(() => {
    // The engine answers in order, so the last answer is to the last question.
    ask().then(
      (found) => {
        answer.value = found;
      },
      () => {
        answer.value = undefined;
      },
    );
  }, [run.moment.value, numberStyle.value, ...inputs]);
  return answer.value;
}

export type Marked = Variable & { hasChanged: boolean };

/** Values, of which those that differ from the moment before are marked. A change of format keeps the marks. */
export function useValues(run: Run, ask: (style: string) => Promise<Variable[]>, inputs: unknown[] = []): Marked[] {
  const last = useRef({ moment: -1, style: "", values: new Map<string, Marked>() });
  async function askAndMark(): Promise<Marked[]> {
    const [moment, style] = [run.moment.value, numberStyle.value];
    const found = await ask(style);
    const isComparable = moment !== last.current.moment && style === last.current.style;
    const marked = found.map((variable) => {
      const old = last.current.values.get(variable.evaluateName);
      return {
        ...variable,
        hasChanged: Boolean(old && (isComparable ? old.value !== variable.value : old.hasChanged)),
      };
    });
    last.current = { moment, style, values: new Map(marked.map((variable) => [variable.evaluateName, variable])) };
    return marked;
  }
  return useAnswer(run, askAndMark, inputs) ?? [];
}

export async function variablesOf(
  run: Run,
  variablesReference: number,
  style: string,
  count = 0,
  start = 0,
): Promise<Variable[]> {
  return (await run.ask("variables", { variablesReference, start, count, format: { style } })).variables;
}

export async function scopeOf(run: Run, name: string, frameId = 0) {
  return (await run.ask("scopes", { frameId })).scopes.find((scope) => scope.name === name);
}
