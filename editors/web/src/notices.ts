import { type Signal, signal } from "@preact/signals";

/** The last thing that the page had to tell the user. It stays until it is dismissed or a run starts. */
export const notice: Signal<string> = signal("");

export function notify(text: string): void {
  notice.value = text;
}
