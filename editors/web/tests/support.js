// Opening the built file in a real Chromium. CHROMIUM names the browser if it is not on PATH.

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const root = resolve(import.meta.dirname, "../../..");
export const built = resolve(import.meta.dirname, "../dist/mipsc.html");
export const onDisk = pathToFileURL(built).href;
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

export function launchOptions() {
  return {
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: QUIET,
  };
}

export const launch = () => chromium.launch(launchOptions());

/** What a person can do with one tab. */
export class Tab {
  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(15_000);
  }

  button = (name) => this.page.getByRole("button", { name, exact: true }).first();
  press = (name) => this.button(name).click();
  shows = (selector, text) => this.page.locator(selector, { hasText: text }).first().waitFor();
  status = (text) => this.shows("#status", text);
  prints = (text) => this.shows("[role=log]", text);
  output = () => this.page.locator("[role=log]").textContent();
  source = () => this.page.locator(".cm-line").allTextContents();
  value = (name) => this.page.locator("button.value", { has: this.page.getByText(name, { exact: true }) }).first();

  async go(address = onDisk) {
    await this.page.goto(address);
    await this.shows("#program", "Runs");
    return this;
  }

  /** Opens files by the picker. */
  async open(files) {
    const chosen = Object.entries(files).map(([name, bytes]) => ({
      name,
      mimeType: "text/plain",
      buffer: Buffer.from(bytes),
    }));
    await this.page.locator("input[type=file]").setInputFiles(chosen);
    if (!chosen.at(-1).name.endsWith(".zip"))
      await this.shows("nav [aria-current=true]", chosen.at(-1).name.split(".")[0]);
  }

  /** Replaces all that is in the editor. */
  async write(source) {
    await this.page.locator(".cm-content").click();
    await this.page.keyboard.press("Control+a");
    await this.page.keyboard.insertText(source);
  }

  async enter(line) {
    await this.status("Waiting for input");
    await this.page.keyboard.type(`${line}\n`);
  }

  async choose(menu, item) {
    await this.press(menu);
    await this.page.locator(".menu:popover-open").getByText(item).click();
  }

  async configure(fields) {
    await this.press("Settings");
    await this.page.locator("dialog details").evaluate((more) => more.setAttribute("open", ""));
    for (const [name, value] of Object.entries(fields)) {
      const field = this.page.locator(`dialog [name=${name}]`);
      if (value === true) await field.check();
      else if (await field.evaluate((it) => it.tagName === "SELECT")) await field.selectOption(value);
      else await field.fill(value);
    }
    await this.press("Apply");
  }
}
