// CodeMirror, kept in step with the workspace and the run.

import { defaultKeymap, history, historyKeymap, indentLess, insertTab } from "@codemirror/commands";
import { indentUnit } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Annotation, type ChangeSpec, EditorState, Transaction } from "@codemirror/state";
import { drawSelection, EditorView, highlightSpecialChars, keymap } from "@codemirror/view";
import { computed, effect, untracked } from "@preact/signals";
import { diagnostics } from "../language";
import { type Content, edited, textOf } from "../project/content";
import { isSource } from "../project/format";
import { fileName, files, projectId, revealed, writeFiles } from "../project/workspace";
import { run } from "../run/commands";
import { breakpoints } from "../run/points";
import { assistance, problemsIn } from "./assistance";
import { type Marks, margins, setMarks } from "./margins";
import { syntax } from "./syntax";

/** It marks a change that was made by another tab, or by the program. */
const fromOutside = Annotation.define<boolean>();

export const content = computed(() => files.value.get(fileName.value));
/** It is missing if the file is not text. */
export const text = computed(() => content.value && textOf(content.value));

function stateFor(name: string, doc: string): EditorState {
  const saver = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
    const isTyped = docChanged && !transactions.some((change) => change.annotation(fromOutside));
    if (isTyped) writeFiles([[name, edited(content.peek() as Content, state.doc.toString())]]);
  });
  const extensions = [
    saver,
    isSource(name) ? [syntax, assistance] : [],
    margins,
    history(),
    drawSelection(),
    highlightSpecialChars(),
    highlightSelectionMatches({ wholeWords: true }),
    EditorState.tabSize.of(8),
    indentUnit.of(/^\t/m.test(doc) ? "\t" : "        "),
    keymap.of([
      { key: "Tab", run: insertTab, shift: indentLess },
      ...defaultKeymap,
      ...historyKeymap,
      ...searchKeymap,
      ...lintKeymap,
    ]),
    EditorView.contentAttributes.of({
      "aria-label": name,
      "aria-description": "Press Escape and then Tab to leave the editor",
      tabindex: "0",
    }),
    // A dropped file is opened, and not pasted.
    EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
  ];
  return EditorState.create({ doc, extensions });
}

/** The one change that makes a text into another, which leaves the cursor where it was if it can. */
function difference(old: string, wanted: string): ChangeSpec {
  const shorter = Math.min(old.length, wanted.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old[from] === wanted[from]) from++;
  while (tail < shorter - from && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: wanted.slice(from, wanted.length - tail) };
}

function marks(): Marks {
  const isHere = ({ file }: { file: string }) => file === fileName.value;
  const current = run.value?.isStale.value ? undefined : run.value;
  const place = current?.place.value;
  return {
    breakpoints: breakpoints.value.filter(isHere),
    next: place && isHere(place) ? { line: place.line, isFault: current?.phase.value === "faulted" } : undefined,
    counts: current?.measurements.value?.lines?.filter(isHere) ?? [],
  };
}

export function mountEditor(parent: HTMLElement): void {
  const view = new EditorView({ parent });
  /** Each file keeps its cursor, its scrolling and its history of edits. */
  const left = new Map<string, [EditorState, ReturnType<EditorView["scrollSnapshot"]>]>();
  let [shown, lastRevealed, lastProblems]: unknown[] = [];

  function showFile(key: string, wanted: string): void {
    if (key !== shown) {
      left.set(String(shown), [view.state, view.scrollSnapshot()]);
      const [state, scrolling] = left.get(key) ?? [stateFor(fileName.value, wanted), EditorView.scrollIntoView(0)];
      view.setState(state);
      view.dispatch({ effects: scrolling });
      shown = key;
    }
    const old = view.state.doc.toString();
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    if (old !== wanted) view.dispatch({ changes: difference(old, wanted), annotations });
  }

  function showLine(number: number, takesFocus: boolean): void {
    const line = view.state.doc.line(Math.max(1, Math.min(number, view.state.doc.lines)));
    const anchor = line.from + line.text.search(/\S|$/);
    const yMargin = view.dom.clientHeight / 4;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { yMargin, xMargin: 400 }) });
    if (takesFocus) view.focus();
  }

  effect(() => {
    const [key, wanted, place] = [`${projectId.value}/${fileName.value}`, text.value ?? "", revealed.value];
    const [problems, wantedMarks] = [diagnostics.value.get(fileName.value), marks()];
    untracked(() => {
      const isNew = key !== shown;
      showFile(key, wanted);
      view.dispatch({ effects: setMarks.of(wantedMarks) });
      if (isNew || problems !== lastProblems)
        view.dispatch(setDiagnostics(view.state, problemsIn(view.state.doc, problems ?? [])));
      if (place && place !== lastRevealed) showLine(place.line, place.takesFocus);
      [lastRevealed, lastProblems] = [place, problems];
    });
  });
}
