// A project in an address: `#project=`, and then JSON, as gzip, in base 64.

import { fromBase64, pack, toBase64, unpack } from "../bytes";
import { notify } from "../notices";
import { bytesOf } from "./content";
import { isContent, isHeading, MOST_BYTES, MOST_FILES, objectionToName, type Project, VERSION } from "./format";
import { addProject, fileName, project, projects, show } from "./workspace";

const START = "#project=";
/** Chromium opens no address of more than 2 MiB. */
const LONGEST = 2_000_000;

/** The file in the editor comes first, so that the reader sees it. */
export async function link(): Promise<string> {
  const files = project.value.files.toSorted(
    ([first], [second]) => +(second === fileName.value) - +(first === fileName.value),
  );
  const json = new TextEncoder().encode(JSON.stringify({ version: VERSION, ...project.value, files }));
  const packed = toBase64(new Uint8Array(await pack(json).arrayBuffer()), true);
  if (packed.length > LONGEST || json.length > MOST_BYTES)
    throw new Error("This project is too large for a link. Save it as a zip.");
  return location.href.split("#")[0] + START + packed;
}

async function read(packed: string): Promise<Project> {
  const damaged = new Error("This link is incomplete or damaged. Was all of it copied?");
  let parsed: Project & { version: number };
  try {
    parsed = await unpack(fromBase64(packed), MOST_BYTES).json();
  } catch {
    throw damaged;
  }
  if (parsed?.version > VERSION) throw new Error("This link was made by a later release of mipsc.");
  const isFile = (file: unknown) =>
    Array.isArray(file) && typeof file[0] === "string" && !objectionToName(file[0]) && isContent(file[1]);
  const files = parsed?.files;
  if (!isHeading({ ...parsed }) || !Array.isArray(files) || files.length > MOST_FILES || !files.every(isFile))
    throw damaged;
  return {
    name: parsed.name.slice(0, 100),
    settings: parsed.settings,
    files: files.map(([name, content]) => [
      name,
      "text" in content ? { text: content.text } : { base64: toBase64(bytesOf(content)) },
    ]),
  };
}

const fingerprint = ({ settings, files }: Project): string =>
  JSON.stringify([settings, files.map((file) => JSON.stringify(file)).sort()]);

/** Opens the project in the address as a new one, unless the reader already has just that. */
export async function followLink(): Promise<void> {
  if (!location.hash.startsWith(START)) return;
  const packed = location.hash.slice(START.length);
  history.replaceState(history.state, "", location.href.split("#")[0]);
  try {
    const linked = await read(packed);
    const same = [...projects.value].find(([, own]) => fingerprint(own) === fingerprint(linked));
    if (same) return show(linked.files[0]?.[0] ?? "", same[0]);
    addProject(linked, linked.files[0]?.[0]);
    notify(`The link has been opened as a new project, “${project.value.name}”.`);
  } catch (error) {
    notify((error as Error).message);
  }
}
