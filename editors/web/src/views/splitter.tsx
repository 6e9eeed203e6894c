import type { Signal } from "@preact/signals";
import type { JSX } from "preact";

const [LEAST, MOST, STEP] = [15, 70, 3];

interface Props {
  name: string;
  orientation: "horizontal" | "vertical";
  /** The percentage of the parent that lies below it, or to its right. */
  share: Signal<string>;
}

export function Splitter({ name, orientation, share }: Props): JSX.Element {
  function resize(wanted: number): void {
    share.value = String(Math.round(10 * Math.min(MOST, Math.max(LEAST, wanted))) / 10);
  }

  function drag({ currentTarget, pointerId, clientX, clientY }: PointerEvent): void {
    const handle = currentTarget as HTMLElement;
    const box = handle.parentElement?.getBoundingClientRect();
    if (!box || !handle.hasPointerCapture(pointerId)) return;
    resize(
      100 * (orientation === "horizontal" ? (box.bottom - clientY) / box.height : (box.right - clientX) / box.width),
    );
  }

  function nudge({ key }: KeyboardEvent): void {
    resize(Number(share.value) + ({ ArrowUp: STEP, ArrowLeft: STEP, ArrowDown: -STEP, ArrowRight: -STEP }[key] ?? 0));
  }

  return (
    <hr
      class={`splitter ${orientation}`}
      tabIndex={0}
      aria-label={`Size of the ${name}`}
      aria-orientation={orientation}
      aria-valuenow={Number(share.value)}
      aria-valuemin={LEAST}
      aria-valuemax={MOST}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={drag}
      onKeyDown={nudge}
    />
  );
}
