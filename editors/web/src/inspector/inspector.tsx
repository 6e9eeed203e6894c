// The pane beside the editor: problems, devices, and views of the machine.

import type { Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { diagnostics } from "../language";
import { preference } from "../project/storage";
import { liveRun, run } from "../run/commands";
import { PlaceLink, Prose } from "../views/report";
import { numberStyle } from "./answers";
import { Code } from "./code";
import { Display, Lab } from "./devices";
import { Memory } from "./memory";
import { Models } from "./models";
import { Stack } from "./stack";
import { Data, Fold, Registers, Selection, selected } from "./values";
import { Watch } from "./watch";

const MOST_PROBLEMS = 50;
const STYLES = Object.entries({
  "": "Natural",
  d: "Decimal",
  x: "Hexadecimal",
  u: "Unsigned",
  t: "Binary",
  c: "Characters",
});

/** The titles of the sections that are closed. */
const closed: Signal<string> = preference("closed", "Machine code,Counts and caches");

run.subscribe(() => {
  selected.value = undefined;
});

function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  const isOpen = !closed.value.split(",").includes(title);
  function remember(isNowOpen: boolean): void {
    const others = closed.value.split(",").filter((other) => other && other !== title);
    if (isNowOpen !== isOpen) closed.value = [...others, ...(isNowOpen ? [] : [title])].join();
  }
  return (
    <details class="section" open={isOpen} onToggle={(event) => remember(event.currentTarget.open)}>
      <summary>
        <h3>{title}</h3>
      </summary>
      {isOpen && <div class="body">{children}</div>}
    </details>
  );
}

function Problems(): JSX.Element | null {
  const all = [...diagnostics.value].flatMap(([file, found]) => found.map((diagnostic) => ({ file, ...diagnostic })));
  const shown = all.sort((first, second) => Number(first.severity) - Number(second.severity)).slice(0, MOST_PROBLEMS);
  if (all.length === 0) return null;
  return (
    <Section title="Problems">
      <ul class="problems">
        {shown.map(({ file, range, severity, message }) => (
          <li
            key={`${file}:${range.start.line}:${range.start.character} ${message}`}
            class={severity === 1 ? "error" : "warning"}
          >
            <PlaceLink file={file} line={range.start.line + 1} /> {severity === 1 ? "error" : "warning"}:{" "}
            <Prose text={String(message)} />
          </li>
        ))}
        {all.length > shown.length && <li class="faint">and {all.length - shown.length} more</li>}
      </ul>
    </Section>
  );
}

export function Inspector(): JSX.Element {
  const [last, live] = [run.value, liveRun.value];
  const expression = selected.value?.expression;
  return (
    <section class="inspector" aria-label="Inspector">
      <div class="heading">
        <h2>Machine</h2>
        <select
          aria-label="Number format"
          value={numberStyle.value}
          onChange={(event) => {
            numberStyle.value = event.currentTarget.value;
          }}
        >
          {STYLES.map(([letter, name]) => (
            <option key={letter} value={letter}>
              {name}
            </option>
          ))}
        </select>
      </div>
      <div class="sections">
        <Problems />
        {last?.launched.value?.display && (
          <Section title="Display">
            <Display key={last} run={last} />
          </Section>
        )}
        {last?.digits.value && (
          <Section title="Digital Lab Sim">
            <Lab key={last} run={last} />
          </Section>
        )}
        {live ? (
          <div key={live}>
            <Section title="Registers">
              <Registers run={live} scope="Registers" />
              <Fold summary="Floating point">
                <Registers run={live} scope="Floating-point registers" />
              </Fold>
              <Fold summary="Control">
                <Registers run={live} scope="Control registers" />
              </Fold>
            </Section>
            <Section title="Data">
              <Data run={live} />
              <Fold summary="By address">
                <Memory run={live} />
              </Fold>
            </Section>
            <Section title="Stack">
              <Stack run={live} />
            </Section>
            <Section title="Machine code">
              <Code run={live} />
            </Section>
          </div>
        ) : (
          <p class="placeholder">
            The registers, the data and the stack show here once the program has started. Select any value to change it,
            or to go back to the instruction that wrote it.
          </p>
        )}
        <Section title="Watch">
          <Watch />
        </Section>
        <Section title="Counts and caches">
          <Models />
        </Section>
      </div>
      {live && expression && <Selection key={expression} run={live} expression={expression} />}
    </section>
  );
}
