// Files to and from the user's own disk.

import { unzipSync, zipSync } from "fflate";
import type { Bytes } from "../bytes";
import { notify } from "../notices";
import { bytesOf, type Content, contentOf } from "./content";
import { isHeading, MOST_BYTES, MOST_FILES, objectionToName, type Project } from "./format";
import { addProject, fileName, files, project, show, unusedName, writeFiles } from "./workspace";

/** A zip has this file only if the project has settings. */
const SETTINGS_FILE = "mipsc-settings.json";
const TOO_LARGE = `it is past the limit of ${MOST_BYTES >> 20} MiB or ${MOST_FILES} files`;

function download(name: string, bytes: Bytes): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveFile(): void {
  const content = files.value.get(fileName.value);
  if (content) download(fileName.value, bytesOf(content));
}

export function saveProject(): void {
  const { name, settings } = project.value;
  const saved = project.value.files.map(([file, content]): [string, Bytes] => [file, bytesOf(content)]);
  if (Object.values(settings).some(Boolean)) saved.push([SETTINGS_FILE, bytesOf({ text: JSON.stringify(settings) })]);
  download(`${name.replaceAll("/", "-")}.zip`, zipSync(Object.fromEntries(saved)) as Bytes);
}

function unzip(name: string, zip: Bytes): Project {
  let [size, count] = [0, 0];
  const filter = ({ name, originalSize }: { name: string; originalSize: number }) => {
    if (/(^|\/)(\.[^./]|__MACOSX)|[/\\]$/.test(name)) return false;
    size += originalSize;
    if (size > MOST_BYTES || ++count > MOST_FILES) throw new Error(TOO_LARGE);
    return true;
  };
  const found = Object.entries(unzipSync(zip, { filter })).map(
    ([path, bytes]) => [path.replaceAll("\\", "/"), bytes] as const,
  );
  // People zip a folder as often as its contents.
  const top = found[0]?.[0].match(/^[^/]+\//)?.[0] ?? "";
  const skipped = found.every(([path]) => path.startsWith(top)) ? top.length : 0;
  const files = new Map(found.map(([path, bytes]) => [path.slice(skipped), contentOf(bytes as Bytes)]));
  const wrong = [...files.keys()].find(objectionToName);
  if (wrong !== undefined) throw new Error(`it has a file named ${wrong}`);
  if (files.size === 0) throw new Error("it has no files");
  const written = files.get(SETTINGS_FILE);
  files.delete(SETTINGS_FILE);
  const settings = written && "text" in written ? JSON.parse(written.text) : {};
  if (!isHeading({ name, settings })) throw new Error(`its ${SETTINGS_FILE} is damaged`);
  return { name, settings, files: [...files] };
}

/** A file of the same name with other contents is never replaced. */
function addFile(wish: string, content: Content): void {
  const isKnown = JSON.stringify(files.value.get(wish)) === JSON.stringify(content);
  const name = isKnown ? wish : unusedName(wish, [...files.value.keys()]);
  if (files.value.size >= MOST_FILES) throw new Error(TOO_LARGE);
  writeFiles([[name, content]]);
  show(name);
  if (name !== wish) notify(`This project already has a ${wish}, so the one that you opened is ${name}.`);
}

/** A zip becomes a new project, and any other file joins this one. */
export async function openFiles(chosen: File[]): Promise<void> {
  for (const file of chosen) {
    try {
      if (file.size > MOST_BYTES) throw new Error(TOO_LARGE);
      if (objectionToName(file.name)) throw new Error("a project cannot have a file of that name");
      const bytes = new Uint8Array(await file.arrayBuffer());
      if (/\.zip$/i.test(file.name)) addProject(unzip(file.name.slice(0, -4), bytes));
      else addFile(file.name, contentOf(bytes));
    } catch (error) {
      const why =
        error instanceof DOMException ? "it cannot be read; if it is a folder, zip it first" : (error as Error).message;
      notify(`${file.name} was not opened: ${why}.`);
    }
  }
}
