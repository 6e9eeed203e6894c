import { signal, useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const shown = signal<{ title: string; body: JSX.Element } | undefined>();

export function openDialog(title: string, body: JSX.Element): void {
  shown.value = { title, body };
}

export function closeDialog(): void {
  document.querySelector("dialog")?.close();
}

export function Dialogs(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => shown.value && dialog.current?.showModal(), [shown.value]);
  function forget(): void {
    if (!dialog.current?.open) shown.value = undefined;
  }
  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={forget}>
      <h2 id="dialog-title">{shown.value?.title}</h2>
      {shown.value?.body}
    </dialog>
  );
}

interface FormProps {
  action: string;
  /** It gives an objection, or else does what was asked. */
  onSubmit(fields: FormData): string | undefined;
  children: ComponentChildren;
}

export function DialogForm({ action, onSubmit, children }: FormProps): JSX.Element {
  const objection = useSignal<string | undefined>();
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    objection.value = onSubmit(new FormData(event.target as HTMLFormElement));
    if (!objection.value) closeDialog();
  }
  return (
    <form onSubmit={submit}>
      {children}
      <p class="objection" role="alert">
        {objection.value}
      </p>
      <div class="actions">
        <button type="button" onClick={closeDialog}>
          Cancel
        </button>
        <button type="submit" class="principal">
          {action}
        </button>
      </div>
    </form>
  );
}

/** The attributes of a field for code, which a tablet's keyboard must not correct. */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;

export function askName(
  title: string,
  action: string,
  suggestion: string,
  take: (name: string) => string | undefined,
): void {
  openDialog(
    title,
    <DialogForm action={action} onSubmit={(fields) => take(String(fields.get("name")).trim())}>
      <label class="field">
        Name
        <input
          name="name"
          defaultValue={suggestion}
          required
          pattern=".*\S.*"
          maxLength={100}
          onFocus={(event) => event.currentTarget.select()}
          {...VERBATIM}
        />
      </label>
    </DialogForm>,
  );
}

export function confirm(title: string, warning: string, action: string, act: () => void): void {
  openDialog(
    title,
    <DialogForm action={action} onSubmit={() => void act()}>
      <p>{warning}</p>
    </DialogForm>,
  );
}
