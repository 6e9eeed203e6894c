// The language server's answers, as CodeMirror shows them.

import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import type { Diagnostic as Problem } from "@codemirror/lint";
import { type Extension, StateEffect, StateField, type Text } from "@codemirror/state";
import { closeHoverTooltips, EditorView, hoverTooltip, keymap, showTooltip, type Tooltip } from "@codemirror/view";
import type { CompletionItem, Diagnostic, Hover, Location, MarkupContent, Position } from "vscode-languageserver-types";
import { askAt, nameOf } from "../language";
import { reveal } from "../project/workspace";
import { liveRun } from "../run/commands";

function positionOf(text: Text, offset: number): Position {
  const line = text.lineAt(offset);
  return { line: line.number - 1, character: offset - line.from };
}

function offsetOf(text: Text, { line, character }: Position): number {
  const { from, to } = text.line(Math.min(line + 1, text.lines));
  return Math.min(from + character, to);
}

export function problemsIn(text: Text, diagnostics: Diagnostic[]): Problem[] {
  return diagnostics.map(({ range, severity, message }) => ({
    from: offsetOf(text, range.start),
    to: offsetOf(text, range.end),
    severity: severity === 1 ? "error" : "warning",
    message: String(message),
  }));
}

function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** The server's Markdown has only paragraphs and code. It quotes the user's source, so none of it is read as HTML. */
function fromMarkdown(markdown: string): HTMLElement[] {
  const paragraph = (text: string) =>
    element("p", ...text.split("`").map((part, index) => (index % 2 ? element("code", part) : part)));
  const parts = markdown.split(/^```.*$/m).map((part) => part.trim());
  return parts.flatMap((part, index) =>
    index % 2 ? [element("pre", part)] : part.split("\n\n").filter(Boolean).map(paragraph),
  );
}

async function explain(view: EditorView, offset: number): Promise<Tooltip | null> {
  const word = view.state.wordAt(offset);
  if (!word) return null;
  const expression = view.state.sliceDoc(word.from, word.to);
  const [hover, variable] = await Promise.all([
    askAt<Hover>("textDocument/hover", positionOf(view.state.doc, offset)),
    /^\d/.test(expression) ? null : liveRun.value?.ask("evaluate", { expression }).catch(() => null),
  ]);
  const parts = hover ? fromMarkdown((hover.contents as MarkupContent).value) : [];
  if (variable) parts.unshift(element("pre", `${expression} = ${variable.value}`));
  if (parts.length === 0) return null;
  const dom = Object.assign(element("div", ...parts), { className: "explanation" });
  return { pos: word.from, end: word.to, above: true, create: () => ({ dom }) };
}

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const word = context.matchBefore(/[$.a-z_][\w$.]*/i);
  const line = context.state.doc.lineAt(context.pos);
  const isInProse = /[#"']|\b\d\w*$/.test(line.text.slice(0, context.pos - line.from));
  if ((!word || isInProse) && !context.explicit) return null;
  const items = await askAt<CompletionItem[]>("textDocument/completion", positionOf(context.state.doc, context.pos));
  const options = (items ?? []).map(({ label, detail }) => ({ label, detail }));
  return { from: word?.from ?? context.pos, options, validFor: /^[\w$.]+$/ };
}

function goToDefinition(view: EditorView, offset: number): boolean {
  askAt<Location>("textDocument/definition", positionOf(view.state.doc, offset)).then((found) => {
    if (found) reveal({ file: nameOf(found.uri), line: found.range.start.line + 1 });
  });
  return true;
}

const setExplanation = StateEffect.define<Tooltip | null>();

/** The explanation that a key has asked for. It goes when the cursor moves. */
const explanation = StateField.define<Tooltip | null>({
  create: () => null,
  update: (tooltip, { effects, docChanged, selection }) =>
    effects.reduce(
      (last, effect) => (effect.is(setExplanation) ? effect.value : last),
      docChanged || selection ? null : tooltip,
    ),
  provide: (field) => showTooltip.from(field),
});

function explainAtCursor(view: EditorView): boolean {
  const { doc, selection } = view.state;
  explain(view, selection.main.head).then((tooltip) => {
    const said = tooltip?.create(view).dom.textContent ?? "There is nothing to say about this";
    if (view.state.doc === doc) view.dispatch({ effects: [setExplanation.of(tooltip), EditorView.announce.of(said)] });
  });
  return true;
}

export const assistance: Extension = [
  explanation,
  hoverTooltip(explain, { hideOnChange: true }),
  // Enter ends a line far more often than it means a completion, so nothing is chosen until the user chooses it.
  autocompletion({ override: [complete], icons: false, selectOnOpen: false }),
  keymap.of([
    { key: "Tab", run: acceptCompletion },
    ...["F1", "Mod-i"].map((key) => ({ key, run: explainAtCursor })),
    ...["F12", "Mod-j"].map((key) => ({
      key,
      run: (view: EditorView) => goToDefinition(view, view.state.selection.main.head),
    })),
    {
      key: "Escape",
      run: (view) => view.dispatch({ effects: [closeHoverTooltips, setExplanation.of(null)] }) ?? false,
    },
  ]),
  EditorView.domEventHandlers({
    mousedown(event, view) {
      const offset = (event.ctrlKey || event.metaKey) && view.posAtCoords(event);
      return typeof offset === "number" && goToDefinition(view, offset);
    },
  }),
];
