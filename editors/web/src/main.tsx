// The workbench. It knows nothing of MIPS: the engine answers every question, as `mipsc lsp` and `mipsc dap` do.

import { render } from "preact";
import { Connection } from "./engine/connection";
import { followWorkspace } from "./language";
import { notify } from "./notices";
import { followLink } from "./project/link";
import { openFiles, saveFile } from "./project/transfer";
import { commands } from "./run/commands";
import { App } from "./views/app";

function obeyShortcut(event: KeyboardEvent): void {
  if (event.altKey || document.querySelector("dialog[open]")) return;
  const pressed = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${event.key}`;
  const command =
    pressed === "Ctrl+s" ? { act: saveFile } : commands.value.flat().find(({ keys }) => keys.includes(pressed));
  if (!command) return;
  event.preventDefault();
  event.stopPropagation();
  command.act?.();
}

function takeDrop(event: DragEvent): void {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") openFiles([...event.dataTransfer.files]);
}

addEventListener("keydown", obeyShortcut, { capture: true });
addEventListener("dragover", takeDrop);
addEventListener("drop", takeDrop);
addEventListener("hashchange", followLink);
Connection.whenUsable().catch(() => notify("This browser is too old to run programs. The editor still works."));

followLink().then(() => {
  followWorkspace();
  render(<App />, document.body);
});
