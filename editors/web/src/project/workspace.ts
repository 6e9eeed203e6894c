// The projects, and the one that this tab shows.

import { batch, computed, effect, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import type { Content } from "./content";
import { EXAMPLES } from "./examples";
import { isSource, type Project, type Settings } from "./format";
import { type Entry, entries, preference, store, unreadable } from "./storage";

export interface Place {
  file: string;
  line: number;
}

function entriesOf(id: string, { name, settings, files }: Project): [string, Entry][] {
  return [[id, { name, settings }], ...files.map(([file, content]): [string, Entry] => [`${id}/${file}`, content])];
}

export const projects: ReadonlySignal<ReadonlyMap<string, Project>> = computed(() => {
  const stored = new Map<string, Project>();
  for (const [key, entry] of [...entries.value].sort(([first], [second]) => (first < second ? -1 : 1))) {
    const [id, ...path] = key.split("/");
    // Storage may have had room for a file and not for its heading.
    if (!stored.has(id)) stored.set(id, { name: "Untitled", settings: {}, files: [] });
    const project = stored.get(id) as Project;
    if ("settings" in entry) Object.assign(project, entry);
    else project.files.push([path.join("/"), entry]);
  }
  return new Map([...EXAMPLES, ...stored].filter(([id]) => !unreadable.value.has(id)));
});

/** A reload returns to this tab's own place, and a new tab opens at the last place of any. */
const lastPlace = preference("place", "craps/");
const wanted: Signal<string> = signal(typeof history.state === "string" ? history.state : lastPlace.value);
effect(() => {
  lastPlace.value = wanted.value;
  history.replaceState(wanted.value, "");
});

const SPARE: Project = { name: "Untitled", settings: {}, files: [] };

export const projectId: ReadonlySignal<string> = computed(() => {
  const id = wanted.value.split("/")[0];
  return projects.value.has(id) ? id : ([...projects.value.keys()][0] ?? "untitled");
});
export const project: ReadonlySignal<Project> = computed(() => projects.value.get(projectId.value) ?? SPARE);
export const settings: ReadonlySignal<Settings> = computed(() => project.value.settings);
export const files: ReadonlySignal<ReadonlyMap<string, Content>> = computed(() => new Map(project.value.files));

/** The longest source is most likely the one that is being worked on. */
function principalFile({ files }: Project): string {
  const weight = ([name, content]: [string, Content]) => (isSource(name) ? JSON.stringify(content).length : 0);
  return files.toSorted((first, second) => weight(second) - weight(first))[0]?.[0] ?? "";
}

/** The file in the editor. It is empty if the project has none. */
export const fileName: ReadonlySignal<string> = computed(() => {
  const name = wanted.value.slice(wanted.value.indexOf("/") + 1);
  return files.value.has(name) ? name : principalFile(project.value);
});

/** The last place that something has asked the editor to show. */
export const revealed: Signal<(Place & { takesFocus: boolean }) | undefined> = signal();

export function show(file: string, id: string = projectId.value): void {
  wanted.value = `${id}/${file}`;
}

export function reveal(place: Place, takesFocus = true): void {
  batch(() => {
    show(place.file);
    revealed.value = { ...place, takesFocus };
  });
}

/** Changes the present project. An example is stored whole when it is first changed. */
function change(changes: [string, Entry | undefined][]): void {
  const id = projectId.value;
  batch(() => {
    show(fileName.value);
    store([...(entries.value.has(id) ? [] : entriesOf(id, project.value)), ...changes]);
  });
}

/** A file with no content is removed. */
export function writeFiles(changes: [name: string, content: Content | undefined][]): void {
  change(changes.map(([name, content]) => [`${projectId.value}/${name}`, content]));
}

export function describeProject(changes: Partial<Pick<Project, "name" | "settings">>): void {
  change([[projectId.value, { name: project.value.name, settings: settings.value, ...changes }]]);
}

/** A name like `wish` that is not taken. The number goes before any extension. */
export function unusedName(wish: string, taken: string[]): string {
  let name = wish;
  for (let number = 2; taken.includes(name); number++) name = wish.replace(/(\.\w+)?$/, `-${number}$1`);
  return name;
}

export function addProject(added: Project, file = ""): void {
  // Ids sort by age, and two tabs will not choose the same.
  const id = `${Date.now()}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  const name = unusedName(
    added.name,
    Array.from(projects.value.values(), (other) => other.name),
  );
  batch(() => {
    store(entriesOf(id, { ...added, name }));
    show(file, id);
  });
}

export function deleteProject(): void {
  store(entriesOf(projectId.value, project.value).map(([key]) => [key, undefined]));
}
