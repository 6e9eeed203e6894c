import { useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { content, mountEditor, text } from "../editor/editor";
import { Inspector } from "../inspector/inspector";
import { program } from "../language";
import { notice, notify } from "../notices";
import { bytesOf } from "../project/content";
import { preference, unreadable, unstored } from "../project/storage";
import { saveProject } from "../project/transfer";
import { fileName, project } from "../project/workspace";
import { Dialogs, openDialog } from "./dialogs";
import { Explorer } from "./explorer";
import { SettingsForm } from "./settings";
import { Splitter } from "./splitter";
import { Terminal } from "./terminal";
import { Toolbar } from "./toolbar";

const consoleShare = preference("console", "39");
const inspectorShare = preference("inspector", "31");

function Notices(): JSX.Element {
  return (
    <div class="notices" role="alert">
      {unstored.value.size > 0 && (
        <p class="urgent">
          <span>
            This browser is not storing your work: its storage is full or turned off. Save it before you leave.
          </span>
          <button type="button" onClick={saveProject}>
            Save as a zip
          </button>
        </p>
      )}
      {unreadable.value.size > 0 && (
        <p>Some work here was stored by a later release of mipsc. Open that release to see it.</p>
      )}
      {notice.value && (
        <p>
          <span>{notice.value}</span>
          <button type="button" onClick={() => notify("")}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  );
}

/** What Run would run, and in which dialect. */
function ProgramLine(): JSX.Element {
  const { files = [], dialect, reason } = program.value ?? {};
  const why = dialect ? ` as ${dialect}: ${reason?.replaceAll("`", "")}` : "";
  return (
    <div class="program-line">
      <span id="program">{files.length > 0 && `Runs ${files.join(" and ")}${why}`}</span>
      <button type="button" class="quiet" onClick={() => openDialog("Settings", <SettingsForm />)}>
        Settings
      </button>
    </div>
  );
}

function Source(): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => mountEditor(host.current as HTMLElement), []);
  const isText = text.value !== undefined;
  return (
    <section class="source" aria-label="Editor">
      <div class="editor" ref={host} hidden={!isText} />
      {!isText && (
        <p class="placeholder">
          {content.value
            ? `${fileName.value} is not text. It has ${bytesOf(content.value).length.toLocaleString("en")} bytes, which a program can read.`
            : "This project has no files. Make one, or drop one here."}
        </p>
      )}
      <ProgramLine />
    </section>
  );
}

export function App(): JSX.Element {
  useSignalEffect(() => {
    document.title = `${project.value.name} · mipsc`;
  });
  return (
    <>
      <Toolbar />
      <Notices />
      <main style={{ "--console": `${consoleShare.value}%`, "--inspector": `${inspectorShare.value}%` }}>
        <Explorer />
        <Source />
        <Splitter name="console" orientation="horizontal" share={consoleShare} />
        <Terminal />
        <Splitter name="inspector" orientation="vertical" share={inspectorShare} />
        <Inspector />
      </main>
      <Dialogs />
    </>
  );
}
