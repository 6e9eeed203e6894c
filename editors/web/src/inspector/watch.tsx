// Expressions, breakpoints and watchpoints.

import type { Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { liveRun } from "../run/commands";
import { addWatchpoint, breakpoints, type Watchpoint, watches, watchpoints } from "../run/points";
import type { Run } from "../run/run";
import { VERBATIM } from "../views/dialogs";
import { PlaceLink } from "../views/report";
import { useValues } from "./answers";
import { Value } from "./values";

function replace<T>(list: Signal<T[]>, old: T, changes?: Partial<T>): void {
  list.value = list.value.flatMap((item) => (item !== old ? [item] : changes ? [{ ...item, ...changes }] : []));
}

function Removal({ of, act }: { of: string; act(): void }): JSX.Element {
  return (
    <button type="button" class="quiet" aria-label={`Remove ${of}`} onClick={act}>
      ×
    </button>
  );
}

function Watched({ run, expression }: { run: Run; expression: string }): JSX.Element {
  const failed = ({ message }: Error) => ({ evaluateName: expression, value: message, variablesReference: 0 });
  const ask = async (style: string) => [
    { ...(await run.ask("evaluate", { expression, format: { style } }).catch(failed)), name: expression },
  ];
  const [variable] = useValues(run, ask);
  return variable ? <Value variable={variable} /> : <code>{expression}</code>;
}

interface PointProps<T> {
  list: Signal<T[]>;
  point: T;
  name: string;
  children: ComponentChildren;
}

function Point<T extends { condition: string }>({ list, point, name, children }: PointProps<T>): JSX.Element {
  return (
    <li>
      <div class="row">
        {children}
        <input
          aria-label={`Condition of ${name}`}
          placeholder="only if…"
          defaultValue={point.condition}
          onChange={(event) => replace(list, point, { condition: event.currentTarget.value } as Partial<T>)}
          {...VERBATIM}
        />
        <Removal of={name} act={() => replace(list, point)} />
      </div>
      <p class="objection" role="alert">
        {liveRun.value?.refusals.value.get(point)}
      </p>
    </li>
  );
}

function add(event: SubmitEvent): void {
  event.preventDefault();
  const form = event.target as HTMLFormElement;
  const expression = String(new FormData(form).get("expression")).trim();
  if (event.submitter?.getAttribute("name") === "pause") addWatchpoint(expression);
  else watches.value = [...new Set([...watches.value, expression])];
  form.reset();
}

export function Watch(): JSX.Element {
  const run = liveRun.value;
  return (
    <>
      <ul class="points">
        {breakpoints.value.map((point) => (
          <Point
            key={`${point.file}:${point.line}`}
            list={breakpoints}
            point={point}
            name={`the breakpoint at ${point.file}:${point.line}`}
          >
            <PlaceLink {...point} />
          </Point>
        ))}
        {watchpoints.value.map((point) => (
          <Point key={point.dataId} list={watchpoints} point={point} name={`the watchpoint on ${point.dataId}`}>
            <code>{point.dataId}</code>
            <select
              aria-label={`When to pause for ${point.dataId}`}
              value={point.accessType}
              onChange={(event) =>
                replace(watchpoints, point, { accessType: event.currentTarget.value as Watchpoint["accessType"] })
              }
            >
              <option value="write">written</option>
              <option value="read">read</option>
              <option value="readWrite">either</option>
            </select>
          </Point>
        ))}
        {watches.value.map((expression) => (
          <li key={expression} class="row">
            {run ? <Watched run={run} expression={expression} /> : <code class="value">{expression}</code>}
            <Removal of={expression} act={() => replace(watches, expression)} />
          </li>
        ))}
      </ul>
      <form class="row" onSubmit={add}>
        <input
          name="expression"
          aria-label="An expression to watch"
          placeholder="$t0, total, grid[3]"
          required
          {...VERBATIM}
        />
        <button type="submit">Show</button>
        <button type="submit" name="pause">
          Pause at writes
        </button>
      </form>
      {breakpoints.value.length === 0 && <p class="faint">Click a line's number to pause there.</p>}
    </>
  );
}
