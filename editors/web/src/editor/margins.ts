// What stands beside the lines: breakpoints, the next instruction, and counts.

import { type Extension, RangeSet, type RangeValue, StateEffect, StateField, type Text } from "@codemirror/state";
import {
  type BlockInfo,
  Decoration,
  type DecorationSet,
  EditorView,
  GutterMarker,
  gutter,
  gutterLineClass,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { fileName } from "../project/workspace";
import { breakpoints, toggleBreakpoint } from "../run/points";

export interface Marks {
  breakpoints: { line: number; condition: string }[];
  next?: { line: number; isFault: boolean };
  counts: { line: number; instructions: number }[];
}

class LineClass extends GutterMarker {
  constructor(public elementClass: string) {
    super();
  }

  eq(other: LineClass): boolean {
    return other.elementClass === this.elementClass;
  }
}

class Count extends GutterMarker {
  constructor(
    private count: number,
    private share: number,
  ) {
    super();
  }

  toDOM(): Node {
    const bar = Object.assign(document.createElement("div"), { textContent: this.count.toLocaleString("en") });
    bar.style.setProperty("--share", `${100 * this.share}%`);
    return bar;
  }
}

interface Shown {
  classes: RangeSet<GutterMarker>;
  counts: RangeSet<GutterMarker>;
  lines: DecorationSet;
}

function place<T extends RangeValue>(text: Text, found: [line: number, mark: T][]): RangeSet<T> {
  const ranges = found
    .filter(([line]) => line >= 1 && line <= text.lines)
    .map(([line, mark]) => mark.range(text.line(line).from));
  return RangeSet.of(ranges, true);
}

function draw(text: Text, { breakpoints, next, counts }: Marks): Shown {
  const most = counts.reduce((most, { instructions }) => Math.max(most, instructions), 1);
  return {
    classes: place(
      text,
      breakpoints.map(({ line, condition }) => [
        line,
        new LineClass(condition ? "breakpoint conditional" : "breakpoint"),
      ]),
    ),
    counts: place(
      text,
      counts.map(({ line, instructions }) => [line, new Count(instructions, instructions / most)]),
    ),
    lines: place(text, next ? [[next.line, Decoration.line({ class: next.isFault ? "next fault" : "next" })]] : []),
  };
}

export const setMarks = StateEffect.define<Marks>();

const shown = StateField.define<Shown>({
  create: (state) => draw(state.doc, { breakpoints: [], counts: [] }),
  update({ classes, counts, lines }, { effects, changes, newDoc }) {
    const marks = effects.find((effect) => effect.is(setMarks));
    return marks
      ? draw(newDoc, marks.value)
      : { classes: classes.map(changes), counts: counts.map(changes), lines: lines.map(changes) };
  },
  provide: (field) => [
    gutterLineClass.from(field, ({ classes }) => classes),
    EditorView.decorations.from(field, ({ lines }) => lines),
  ],
});

function toggleAt(view: EditorView, position: number): boolean {
  const line = view.state.doc.lineAt(position).number;
  const isSet = toggleBreakpoint({ file: fileName.value, line });
  view.dispatch({ effects: EditorView.announce.of(`${isSet ? "Set" : "Cleared"} the breakpoint on line ${line}`) });
  return true;
}

/** A breakpoint stays with the end of its line, wherever an edit moves that. */
const follower = EditorView.updateListener.of(({ docChanged, changes, startState: { doc }, state }) => {
  if (!docChanged) return;
  const moved = breakpoints.peek().map((point) => {
    if (point.file !== fileName.peek() || point.line > doc.lines) return point;
    const line = state.doc.lineAt(changes.mapPos(doc.line(point.line).to, -1)).number;
    return line === point.line ? point : { ...point, line };
  });
  breakpoints.value = [...new Map(moved.map((point) => [`${point.line} ${point.file}`, point])).values()];
});

export const margins: Extension = [
  shown,
  follower,
  lineNumbers({ domEventHandlers: { click: (view: EditorView, line: BlockInfo) => toggleAt(view, line.from) } }),
  gutter({ class: "counts", markers: (view) => view.state.field(shown).counts }),
  keymap.of(["F9", "Mod-b"].map((key) => ({ key, run: (view) => toggleAt(view, view.state.selection.main.head) }))),
];
