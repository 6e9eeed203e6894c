// The machine words around the next instruction, and the fields of one of them.

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { Instruction } from "../engine/protocol";
import { stepsByWord } from "../run/commands";
import type { Run } from "../run/run";
import { useAnswer } from "./answers";

const [BEFORE, AFTER] = [4, 8];

function Fields({ word }: { word: Instruction }): JSX.Element {
  const fields = word.encoding?.fields ?? [];
  return (
    <table class="fields">
      <caption>
        {word.instruction}, in {word.encoding?.format} format
      </caption>
      <tbody>
        <tr>
          {fields.map(({ name }) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
        <tr>
          {fields.map(({ name, bits }) => (
            <td key={name}>{bits}</td>
          ))}
        </tr>
        <tr>
          {fields.map(({ name, meaning }) => (
            <td key={name}>{meaning}</td>
          ))}
        </tr>
      </tbody>
    </table>
  );
}

export function Code({ run }: { run: Run }): JSX.Element {
  const picked = useSignal({ address: "", moment: -1 });
  const around = { memoryReference: "$pc", instructionOffset: -BEFORE, instructionCount: BEFORE + AFTER };
  const words = useAnswer(run, () => run.ask("disassemble", around))?.instructions ?? [];
  const next = words[BEFORE];
  const shown =
    words.find(({ address }) => address === picked.value.address && run.moment.value === picked.value.moment) ?? next;
  return (
    <>
      <label class="options">
        <input
          type="checkbox"
          checked={stepsByWord.value}
          onChange={() => {
            stepsByWord.value = !stepsByWord.value;
          }}
        />{" "}
        Step one machine word at a time
      </label>
      {shown?.encoding && <Fields word={shown} />}
      <ol class="words">
        {words
          .filter(({ encoding }) => encoding)
          .map((word) => (
            <li key={word.address}>
              {word.sourceText && (
                <div class="written">
                  {word.line} {word.sourceText.replace(/\s+/g, " ")}
                </div>
              )}
              <button
                type="button"
                class="value"
                aria-current={word === next && "step"}
                onClick={() => {
                  picked.value = { address: word.address, moment: run.moment.value };
                }}
              >
                <span class="name">{word.address.slice(2)}</span> <span>{word.instructionBytes}</span>{" "}
                <span class="number">{word.instruction}</span>
              </button>
            </li>
          ))}
      </ol>
    </>
  );
}
