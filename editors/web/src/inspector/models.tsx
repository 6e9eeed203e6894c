// Counts by line, a cache and a branch predictor.

import type { JSX } from "preact";
import type { Cache } from "../engine/protocol";
import { liveRun } from "../run/commands";
import { models } from "../run/points";
import { VERBATIM } from "../views/dialogs";

function tally({ hits, misses }: { hits: number; misses: number }): string {
  const rate = hits + misses > 0 ? ` (${((100 * hits) / (hits + misses)).toFixed(1)} % hit)` : "";
  return `Hits ${hits.toLocaleString("en")}, misses ${misses.toLocaleString("en")}${rate}`;
}

function Blocks({ cache }: { cache: Cache }): JSX.Element {
  return (
    <>
      <p>{tally(cache)}</p>
      <p class="faint">
        Compulsory {cache.compulsory}, capacity {cache.capacity}, conflict {cache.conflict}
      </p>
      <table class="blocks">
        <thead>
          <tr>
            {["Set", "Address", "Holds", "State"].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {cache.blocks.map(({ set, address, label, dirty, last }, position) => (
            <tr key={position} class={last ?? ""}>
              <td>{set}</td>
              <td>{address ?? "empty"}</td>
              <td>{label}</td>
              <td>{[dirty && "dirty", last].filter(Boolean).join(", ")}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

function Shape({ kind, label, usual }: { kind: "caches" | "predictors"; label: string; usual: string }): JSX.Element {
  const [shape] = models.value[kind];
  function choose(shapes: string[]): void {
    models.value = { ...models.value, [kind]: shapes };
  }
  return (
    <div class="row">
      <label>
        <input
          type="checkbox"
          checked={shape !== undefined}
          onChange={() => choose(shape === undefined ? [usual] : [])}
        />{" "}
        {label}
      </label>
      {shape !== undefined && (
        <input
          aria-label={`${label}'s shape`}
          defaultValue={shape}
          onChange={(event) => choose([event.currentTarget.value])}
          {...VERBATIM}
        />
      )}
    </div>
  );
}

export function Models(): JSX.Element {
  const refusal = liveRun.value?.refusals.value.get(models.value);
  const { caches = [], predictors = [] } = (!refusal && liveRun.value?.measurements.value) || {};
  return (
    <>
      <label class="row">
        <input
          type="checkbox"
          checked={models.value.counts}
          onChange={() => {
            models.value = { ...models.value, counts: !models.value.counts };
          }}
        />{" "}
        Count instructions beside each line
      </label>
      <Shape kind="predictors" label="Branch predictor" usual="entries=16,bits=1" />
      {predictors.map((predictor) => (
        <p key={predictor.shape}>{tally(predictor)}</p>
      ))}
      <Shape kind="caches" label="Cache" usual="blocks=8,words=4,ways=1" />
      <p class="objection" role="alert">
        {refusal}
      </p>
      {caches.map((cache) => (
        <Blocks key={cache.shape} cache={cache} />
      ))}
    </>
  );
}
