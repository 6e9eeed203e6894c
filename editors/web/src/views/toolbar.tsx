import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { notify } from "../notices";
import { link } from "../project/link";
import { preference } from "../project/storage";
import { commands } from "../run/commands";
import { closeDialog, openDialog } from "./dialogs";

const theme = preference("theme", "light dark");
theme.subscribe((scheme) => document.documentElement.style.setProperty("color-scheme", scheme));

/** The page follows the system's scheme again when the user returns to that. */
function switchTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  theme.value = theme.value === other ? "light dark" : other;
}

function Link({ address }: { address: string }): JSX.Element {
  const outcome = useSignal("");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(address);
      outcome.value = "Copied.";
    } catch {
      outcome.value = "This browser will not copy it for you. Select it, and copy it yourself.";
    }
  }
  return (
    <>
      <p>The link holds this project's files and settings as they are now. Nothing is uploaded.</p>
      {location.protocol === "file:" && (
        <p>
          This page is on your own disk, so a reader has to add the part from # on to the address of their own copy.
        </p>
      )}
      <input
        class="address"
        readOnly
        value={address}
        aria-label="The link"
        onFocus={(event) => event.currentTarget.select()}
      />
      <p role="status">{outcome.value}</p>
      <div class="actions">
        <button type="button" onClick={closeDialog}>
          Close
        </button>
        <button type="button" class="principal" onClick={copy}>
          Copy
        </button>
      </div>
    </>
  );
}

function share(): void {
  link().then(
    (address) => openDialog("Share", <Link address={address} />),
    (error: Error) => notify(error.message),
  );
}

const OTHER_KEYS: [string, string][] = [
  ["F9 or Ctrl+B", "Set or clear a breakpoint; or click the line's number"],
  ["F1 or Ctrl+I", "Explain the word at the cursor; or point at it"],
  ["F12 or Ctrl+J", "Go to its definition; or Ctrl-click it"],
  ["Ctrl+Space", "Complete a word"],
  ["Ctrl+F, Ctrl+/", "Find and replace; comment out"],
  ["Ctrl+S", "Save the file to disk. The browser keeps it anyway"],
  ["Escape, then Tab", "Leave the editor"],
  ["Ctrl+C, Ctrl+D", "In the console: pause; end the input"],
];

function Keys(): JSX.Element {
  const own = commands.value.flat().map(({ keys, hint }) => [keys.join(" or "), hint]);
  return (
    <>
      <table class="keys">
        <tbody>
          {[...own, ...OTHER_KEYS].map(([keys, effect]) => (
            <tr key={keys}>
              <th scope="row">{keys}</th>
              <td>{effect}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <div class="actions">
        <button type="button" onClick={closeDialog}>
          Close
        </button>
      </div>
    </>
  );
}

export function Toolbar(): JSX.Element {
  return (
    <header>
      <h1>mipsc</h1>
      {commands.value.map((group, row) => (
        <div class="group" key={group[1].label}>
          {group.map(({ label, hint, keys, act }, column) => (
            // A button that was really disabled would lose the focus in the middle of a step.
            <button
              key={keys[0]}
              type="button"
              class={row + column === 0 ? "principal" : ""}
              aria-disabled={!act}
              title={`${hint} (${keys[0]})`}
              onClick={act}
            >
              {label}
            </button>
          ))}
        </div>
      ))}
      <div class="aside">
        <button type="button" class="quiet" onClick={share}>
          Share
        </button>
        <button type="button" class="quiet" onClick={() => openDialog("Keys", <Keys />)}>
          Keys
        </button>
        <button type="button" class="quiet" aria-label="Light or dark" title="Light or dark" onClick={switchTheme}>
          ◐
        </button>
      </div>
    </header>
  );
}
