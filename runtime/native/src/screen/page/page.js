// The page of a running program. Whatever the program wrote is only ever set as text.

import { Console } from "./console.js";
import { BitmapDisplay, characterOf, LabSim, Speaker } from "./devices.js";

/**
 * @typedef {{ columns: number, rows: number, base: number, unit: [number, number] }} Display
 * @typedef {import("./devices.js").Note} Note
 * @typedef {{ title: string, display: Display | null, likely_base: number | null, run: number, is_paused: boolean,
 *   is_reading: boolean, draft: string, digits: [number, number] | null, held_key: number | null,
 *   exit_status: number | null, report: string }} Status
 * @typedef {{ version: number, status: Status, console: number[], console_total: number, notes: Note[],
 *   notes_total: number }} News
 */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

const picture = new BitmapDisplay(find("picture", HTMLCanvasElement));
const speaker = new Speaker();
const lab = new LabSim(find("digits", HTMLElement), find("keypad", HTMLElement), (key) => send("keypad", Uint8Array.of(key)));
const output = find("console", HTMLPreElement);
const line = find("line", HTMLInputElement);
const reading = find("reading", HTMLFormElement);
const pause = find("pause", HTMLButtonElement);
const restart = find("restart", HTMLButtonElement);
const state = find("state", HTMLElement);
const choice = find("choice", HTMLFormElement);
const [columnsField, rowsField, baseField] = ["columns", "rows", "base"].map((id) => find(id, HTMLInputElement));

/** @type {boolean | undefined} Whether the person has opened or closed the choice of a display. */
let wantsChoice;
/** @type {Promise<unknown>} Each request waits for the one before, so that keys arrive in order. */
let sending = Promise.resolve();

/**
 * @param {string} action
 * @param {BodyInit} [body]
 */
function send(action, body) {
  speaker.switchOn();
  sending = sending.then(() => fetch(action, { method: "POST", body })).catch(showGone);
}

function showGone() {
  state.textContent = "mipsc has stopped";
  pause.disabled = restart.disabled = true;
}

async function followPictures() {
  for (let seen = 0; ; ) {
    const answer = await (await fetch(`picture/${seen}`)).arrayBuffer();
    const header = new DataView(answer);
    seen = header.getUint32(0, true);
    if (answer.byteLength <= 4) continue;
    picture.show({ columns: header.getUint16(4, true), rows: header.getUint16(6, true), rgb: new Uint8Array(answer, 8) });
  }
}

/**
 * A program with no display is offered one if it seems to draw, or if the page would otherwise be empty.
 * @param {Status} status
 */
function showChoice({ display, likely_base, digits, is_reading, report }) {
  const isEmpty = output.hidden && !digits && !is_reading && !report;
  const base = display?.base ?? likely_base;
  if (choice.hidden && base !== null) baseField.value = `0x${base.toString(16)}`;
  if (choice.hidden && display) {
    columnsField.valueAsNumber = display.columns;
    rowsField.valueAsNumber = display.rows;
  }
  find("unstated", HTMLElement).hidden = display !== null;
  choice.hidden = !(wantsChoice ?? (!display && (likely_base !== null || isEmpty)));
}

/** @param {Status} status */
function showReading({ is_reading, draft }) {
  find("draft", HTMLElement).textContent = draft;
  if (reading.hidden !== is_reading) return;
  reading.hidden = !is_reading;
  if (!is_reading) sendField("");
  else if (!choice.contains(document.activeElement)) line.focus();
}

/**
 * Sends what is in the field, and then more.
 * @param {string} more
 */
function sendField(more) {
  if (line.value + more) send("keys", line.value + more);
  line.value = "";
}

function endInput() {
  sendField("");
  send("end");
}

/** @param {Status} status */
function showStatus(status) {
  document.title = find("title", HTMLElement).textContent = status.title;
  const hasEnded = status.exit_status !== null;
  const activity = status.is_paused ? "Paused" : status.is_reading ? "Waiting for a line" : "Running";
  state.textContent = hasEnded ? `Ended with status ${status.exit_status}` : activity;
  pause.textContent = status.is_paused ? "Resume" : "Pause";
  pause.disabled = hasEnded;
  const report = find("report", HTMLElement);
  [report.textContent, report.hidden] = [status.report, !status.report];
  find("stage", HTMLElement).hidden = !status.display;
  picture.shape(status.display?.unit);
  showChoice(status);
  showReading(status);
  find("lab", HTMLElement).hidden = !status.digits;
  lab.show(status.digits ?? [], status.held_key);
}

async function followNews() {
  let printer = new Console(output);
  for (let [version, printed, played, run] = [0, 0, 0, 0]; ; ) {
    /** @type {News} */
    const news = await (await fetch(`news/${version}/${printed}/${played}`)).json();
    if (news.status.run !== run) printer = new Console(output);
    printer.write(news.console);
    // Notes from before the page was opened are stale.
    if (version > 0) for (const note of news.notes) speaker.play(note);
    showStatus(news.status);
    [version, printed, played, run] = [news.version, news.console_total, news.notes_total, news.status.run];
  }
}

document.addEventListener("keydown", (event) => {
  if (event.target instanceof Node && choice.contains(event.target)) return;
  if (event.ctrlKey && event.key === "d" && !reading.hidden) {
    event.preventDefault();
    return endInput();
  }
  const key = characterOf(event);
  const pressesButton = event.target instanceof HTMLButtonElement && [" ", "Enter"].includes(event.key);
  if (key === undefined || pressesButton) return;
  // The field edits the line, apart from what was typed before it appeared.
  if (!reading.hidden && (key !== "\b" || line.value)) return line.focus();
  event.preventDefault();
  send(event.repeat ? "repeat" : "keys", key);
});
// A field would make one line of several.
document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text").replace(/\r\n?/g, "\n") ?? "";
  if (event.target instanceof Node && choice.contains(event.target)) return;
  if (event.target === line && !text.includes("\n")) return;
  event.preventDefault();
  const after = line.value.slice(line.selectionEnd ?? 0);
  line.value = line.value.slice(0, line.selectionStart ?? 0);
  sendField(text + after);
});
// A button that kept the focus after a click would take the game's space bar.
document.addEventListener("mousedown", (event) => event.target instanceof HTMLButtonElement && event.preventDefault());
reading.addEventListener("submit", (event) => {
  event.preventDefault();
  sendField("\n");
});
find("end", HTMLElement).addEventListener("click", endInput);
find("choose", HTMLElement).addEventListener("click", () => {
  wantsChoice = Boolean(choice.hidden);
  choice.hidden = !wantsChoice;
});
choice.addEventListener("submit", (event) => {
  event.preventDefault();
  const size = { columns: columnsField.valueAsNumber, rows: rowsField.valueAsNumber };
  send("display", JSON.stringify({ ...size, base: Number(baseField.value), unit: [1, 1] }));
  wantsChoice = false;
  choice.hidden = true;
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
});
pause.addEventListener("click", () => send("pause"));
restart.addEventListener("click", () => {
  line.value = "";
  send("restart");
});

Promise.all([followPictures(), followNews()]).catch(showGone);
