// The bitmap display and the Digital Lab Sim.

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { BitmapDisplay, LabSim } from "../../../../runtime/native/src/screen/page/devices.js";
import type { Run } from "../run/run";
import { pressKey } from "../views/terminal";

export function Display({ run }: { run: Run }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const display = new BitmapDisplay(canvas.current as HTMLCanvasElement);
    display.shape(run.launched.value?.display?.unit);
    return run.picture.subscribe((picture) => picture && display.show(picture));
  }, []);
  return (
    <canvas
      class="display"
      ref={canvas}
      tabIndex={0}
      role="img"
      aria-label="The bitmap display. Keys go to the program"
      onKeyDown={(event) => pressKey(run, event)}
    />
  );
}

export function Lab({ run }: { run: Run }): JSX.Element {
  const [digits, keypad, lab] = [
    useRef<HTMLDivElement>(null),
    useRef<HTMLDivElement>(null),
    useRef<LabSim | null>(null),
  ];
  const heldKey = useSignal<number | null>(null);
  function press(key: number): void {
    heldKey.value = key === heldKey.value ? null : key;
    run.ask("mipsc/holdKey", { key: heldKey.value });
  }
  useLayoutEffect(() => {
    lab.current ??= new LabSim(digits.current as HTMLElement, keypad.current as HTMLElement, press);
    lab.current.show(run.digits.value ?? [], heldKey.value);
  }, [run.digits.value, heldKey.value]);
  return (
    <div class="lab">
      <div class="digits" ref={digits} role="img" aria-label="Two digits of seven segments" />
      <div class="keypad" ref={keypad} />
    </div>
  );
}
