import type { JSX } from "preact";
import { files, type Place, reveal } from "../project/workspace";

export function PlaceLink({ file, line }: Place): JSX.Element {
  return (
    <button type="button" class="link" onClick={() => reveal({ file, line })}>
      {file}:{line}
    </button>
  );
}

/** A message, with what it quotes between backticks set as code. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

/** Text in which each `FILE:LINE` of the project is a link. */
export function Linked({ text }: { text: string }): JSX.Element {
  const names = [...files.value.keys()].sort((first, second) => second.length - first.length);
  const parts: (string | JSX.Element)[] = [];
  let done = 0;
  for (const { 0: whole, 1: line, index } of text.matchAll(/:(\d+)/g)) {
    const file = names.find((name) => index - name.length >= done && text.startsWith(name, index - name.length));
    if (file === undefined) continue;
    parts.push(text.slice(done, index - file.length), <PlaceLink file={file} line={Number(line)} />);
    done = index + whole.length;
  }
  return (
    <>
      {parts}
      {text.slice(done)}
    </>
  );
}

/** An error or a warning of the engine's. A warning shows only its first line until it is opened. */
export function Report({ text }: { text: string }): JSX.Element {
  const [headline, ...rest] = text.trim().split("\n");
  const kind = /^error/m.test(text) ? "error" : "warning";
  if (rest.length === 0)
    return (
      <p class={`report ${kind}`}>
        <Prose text={headline} />
      </p>
    );
  return (
    <details class={`report ${kind}`} open={kind === "error"}>
      <summary>
        <Prose text={headline} />
      </summary>
      <pre>
        <Linked text={rest.join("\n")} />
      </pre>
    </details>
  );
}
