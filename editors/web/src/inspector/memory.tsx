// Memory by its address, for what has no label or is reached through a pointer.

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import type { Variable } from "../engine/protocol";
import type { Run } from "../run/run";
import { VERBATIM } from "../views/dialogs";
import { useValues } from "./answers";
import { Values } from "./values";

const WORDS = 32;

const start = signal("$gp");

async function wordsFrom(run: Run, expression: string, style: string): Promise<Variable[]> {
  const { memoryReference } = await run.ask("evaluate", { expression });
  const first = Number(memoryReference) - (Number(memoryReference) % 4);
  const word = async (_: unknown, index: number) => {
    const name = `0x${(first + 4 * index).toString(16).padStart(8, "0")}`;
    return { ...(await run.ask("evaluate", { expression: `*${name}`, format: { style } })), name };
  };
  const found = await Promise.allSettled(Array.from({ length: memoryReference ? WORDS : 0 }, word));
  return found.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
}

export function Memory({ run }: { run: Run }): JSX.Element {
  const values = useValues(run, (style) => wordsFrom(run, start.value, style), [start.value]);
  function choose({ target }: Event): void {
    start.value = (target as HTMLInputElement).value;
  }
  return (
    <div class="elements">
      <label class="row">
        Words from <input defaultValue={start.value} onChange={choose} {...VERBATIM} />
      </label>
      <Values values={values} kind="cells" />
      {values.length === 0 && <p class="faint">Give a label, a register or an address in the program's memory.</p>}
    </div>
  );
}
