// Colours by the shape of a word. What a word means is the language server's business.

import { HighlightStyle, indentOnInput, indentService, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const SHAPES: [RegExp, string][] = [
  [/^#.*/, "comment"],
  [/^"([^"\\]|\\.)*"?|^'([^'\\]|\\.)*'/, "string"],
  [/^[\w.$]+(?=\s*[:=])/, "labelName"],
  [/^\$\w+/, "variableName"],
  [/^\d[\w.]*/, "number"],
];

const language = StreamLanguage.define<{ hasOperation: boolean }>({
  startState: () => ({ hasOperation: false }),
  token(stream, state) {
    if (stream.sol() || stream.eat(";")) state.hasOperation = false;
    const shape = SHAPES.find(([pattern]) => stream.match(pattern));
    if (shape) return shape[1];
    if (!stream.match(/^[\w.%][\w.$]*/)) {
      if (stream.next() === "=") state.hasOperation = true;
      return null;
    }
    const kind = state.hasOperation ? null : stream.current().startsWith(".") ? "meta" : "keyword";
    state.hasOperation = true;
    return kind;
  },
  languageData: { commentTokens: { line: "#" }, wordChars: "$.", indentOnInput: /^\s*[\w.$]+:$/ },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--faint)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: tags.labelName, fontWeight: "700" },
  { tag: tags.variableName, color: "var(--register)" },
  { tag: tags.number, color: "var(--number)" },
  { tag: tags.meta, color: "var(--directive)" },
  { tag: tags.keyword, color: "var(--operation)" },
]);

const LABEL = /^\s*[\w.$]+:\s*/;

/** A label goes to the margin, and any other line under the statement above it. */
const indentation = indentService.of((context, position) => {
  if (LABEL.test(context.textAfterPos(position))) return 0;
  const { text } = context.lineAt(position, -1);
  const start = (text.match(LABEL) ?? text.match(/^\s*/))?.[0].length ?? 0;
  return LABEL.test(text) && start === text.length ? context.unit : context.countColumn(text, start);
});

export const syntax: Extension = [language, syntaxHighlighting(colours), indentation, indentOnInput()];
