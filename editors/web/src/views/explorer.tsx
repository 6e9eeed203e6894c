// The lists of files and of projects.

import { batch } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { diagnostics } from "../language";
import { EXAMPLES, NEW_PROGRAM } from "../project/examples";
import { MOST_FILES, objectionToName } from "../project/format";
import { openFiles, saveFile, saveProject } from "../project/transfer";
import {
  addProject,
  deleteProject,
  describeProject,
  fileName,
  files,
  project,
  projectId,
  projects,
  show,
  unusedName,
  writeFiles,
} from "../project/workspace";
import { breakpoints } from "../run/points";
import { askName, confirm } from "./dialogs";

function objectionToNewName(name: string): string | undefined {
  return files.value.has(name) ? `There is already a ${name}.` : objectionToName(name);
}

function newFile(): void {
  askName("New file", "Create", unusedName("main.s", [...files.value.keys()]), (typed) => {
    const name = typed.includes(".") ? typed : `${typed}.s`;
    const objection =
      files.value.size >= MOST_FILES ? `A project has at most ${MOST_FILES} files.` : objectionToNewName(name);
    if (objection) return objection;
    writeFiles([[name, { text: "" }]]);
    show(name);
  });
}

function renameFile(): void {
  const old = fileName.value;
  askName(`Rename ${old}`, "Rename", old, (name) => {
    if (name === old) return;
    const objection = objectionToNewName(name);
    if (objection) return objection;
    batch(() => {
      writeFiles([
        [old, undefined],
        [name, files.value.get(old)],
      ]);
      breakpoints.value = breakpoints.value.map((point) => (point.file === old ? { ...point, file: name } : point));
      show(name);
    });
  });
}

function deleteFile(): void {
  const name = fileName.value;
  confirm(`Delete ${name}?`, "This cannot be undone.", "Delete", () => {
    writeFiles([[name, undefined]]);
    breakpoints.value = breakpoints.value.filter(({ file }) => file !== name);
  });
}

function newProject(): void {
  askName(
    "New project",
    "Create",
    "My program",
    (name) => void addProject({ name, settings: {}, files: [["main.s", { text: NEW_PROGRAM }]] }),
  );
}

function renameProject(): void {
  askName("Rename the project", "Rename", project.value.name, (name) => void describeProject({ name }));
}

function removeProject(): void {
  const action = EXAMPLES.has(projectId.value) ? "Reset" : "Delete";
  confirm(
    `${action} ${project.value.name}?`,
    "Your work in it will be lost. This cannot be undone.",
    action,
    deleteProject,
  );
}

function Menu({ id, label, items }: { id: string; label: string; items: Record<string, () => void> }): JSX.Element {
  const menu = useRef<HTMLDivElement>(null);
  function open({ currentTarget }: MouseEvent): void {
    const { left, bottom } = (currentTarget as HTMLElement).getBoundingClientRect();
    Object.assign(menu.current?.style ?? {}, {
      left: `min(${left}px, 100vw - 13rem)`,
      top: `min(${bottom}px, 100vh - 12rem)`,
    });
  }
  const choose = (act: () => void) => () => {
    menu.current?.hidePopover();
    act();
  };
  return (
    <>
      <button type="button" class="quiet" popovertarget={id} aria-label={label} title={label} onClick={open}>
        ⋯
      </button>
      <div id={id} class="menu" popover="auto" ref={menu}>
        {Object.entries(items).map(([item, act]) => (
          <button key={item} type="button" class="quiet" onClick={choose(act)}>
            {item}
          </button>
        ))}
      </div>
    </>
  );
}

export function Explorer(): JSX.Element {
  const picker = useRef<HTMLInputElement>(null);
  async function openPicked(): Promise<void> {
    if (!picker.current) return;
    await openFiles([...(picker.current.files ?? [])]);
    picker.current.value = "";
  }
  const ofFile = fileName.value && { "Save to disk": saveFile, "Rename…": renameFile, "Delete…": deleteFile };
  const removal = EXAMPLES.has(projectId.value) ? "Reset…" : "Delete…";
  return (
    <nav class="explorer" aria-label="Projects and files">
      <section aria-label="Projects">
        <div class="heading">
          <h2>Projects</h2>
          <button type="button" class="quiet" aria-label="New project" title="New project" onClick={newProject}>
            +
          </button>
          <Menu
            id="project-menu"
            label="This project"
            items={{ "Save as a zip": saveProject, "Rename…": renameProject, [removal]: removeProject }}
          />
        </div>
        <ul>
          {[...projects.value].map(([id, { name }]) => (
            <li key={id}>
              <button
                type="button"
                aria-current={id === projectId.value}
                title={name}
                onClick={() => id !== projectId.value && show("", id)}
              >
                {name}
              </button>
            </li>
          ))}
        </ul>
      </section>
      <section aria-label="Files">
        <div class="heading">
          <h2>Files</h2>
          <button type="button" class="quiet" aria-label="New file" title="New file" onClick={newFile}>
            +
          </button>
          <Menu
            id="file-menu"
            label="This file"
            items={{ "Open from disk…": () => picker.current?.click(), ...ofFile }}
          />
        </div>
        <ul>
          {[...files.value.keys()].sort().map((name) => (
            <li key={name}>
              <button type="button" aria-current={name === fileName.value} title={name} onClick={() => show(name)}>
                {name}
                {diagnostics.value.get(name)?.some(({ severity }) => severity === 1) && (
                  <span class="error" role="img" aria-label="has errors">
                    {" "}
                    ●
                  </span>
                )}
              </button>
            </li>
          ))}
        </ul>
      </section>
      <input ref={picker} type="file" multiple hidden onChange={openPicked} />
      <button type="button" class="quiet opener" onClick={() => picker.current?.click()}>
        Open files…
      </button>
    </nav>
  );
}
