import type { DebugProtocol } from "@vscode/debugprotocol";
import type { JSX } from "preact";
import type { Run } from "../run/run";
import { PlaceLink } from "../views/report";
import { scopeOf, useAnswer, useValues, variablesOf } from "./answers";
import { Values } from "./values";

const MOST_FRAMES = 24;
const MOST_WORDS = 64;

function Frame({ run, frame }: { run: Run; frame: DebugProtocol.StackFrame }): JSX.Element {
  const ask = async (style: string) =>
    variablesOf(run, (await scopeOf(run, "Stack frame", frame.id))?.variablesReference ?? 0, style, MOST_WORDS);
  return (
    <li>
      <strong>{frame.name}</strong> {frame.source?.path && <PlaceLink file={frame.source.path} line={frame.line} />}
      <Values values={useValues(run, ask, [frame.id])} kind="rows" />
    </li>
  );
}

export function Stack({ run }: { run: Run }): JSX.Element {
  const { stackFrames = [], totalFrames = 0 } =
    useAnswer(run, () => run.ask("stackTrace", { levels: MOST_FRAMES })) ?? {};
  return (
    <ol class="frames">
      {/* A frame is known by its depth, which a call does not change. */}
      {stackFrames.map((frame) => (
        <Frame key={totalFrames - frame.id} run={run} frame={frame} />
      ))}
      {totalFrames > MOST_FRAMES && <li class="faint">and the calls that led to these</li>}
    </ol>
  );
}
