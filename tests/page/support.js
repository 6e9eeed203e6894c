// Opening the page in a real Chromium. MIPSC names the mipsc to test, and CHROMIUM the browser if it is not on PATH.

import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, before } from "node:test";
import { chromium } from "playwright-core";

export const root = resolve(import.meta.dirname, "../..");
const mipsc = process.env.MIPSC ?? resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/mipsc");
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
let browser;

before(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: QUIET });
});
after(() => browser.close());

/** Runs a program with `--web`, and opens its page. */
export async function open(context, source, options = [], isBuilt = false) {
  const folder = mkdtempSync(join(tmpdir(), "mipsc-page-"));
  writeFileSync(join(folder, "p.s"), source);
  if (isBuilt) execFileSync(mipsc, ["build", "--web", ...options, "p.s"], { cwd: folder });
  const [command, ...words] = isBuilt ? ["./p"] : [mipsc, "run", "--web", ...options, "p.s"];
  const child = spawn(command, words, { cwd: folder, stdio: ["ignore", "ignore", "pipe"] });
  const address = await new Promise((found, failed) => {
    let said = "";
    child.stderr.on("data", (text) => {
      said += text;
      const match = said.match(/(http:\S+)\n/);
      if (match) found(match[1]);
    });
    child.on("exit", () => failed(new Error(said)));
  });
  const page = await browser.newPage();
  context.after(async () => {
    child.kill();
    await page.close();
    rmSync(folder, { recursive: true });
  });
  await page.goto(address);
  return { page, address, child, file: join(folder, "p.s") };
}

export function unitIs(page, column, row, colour) {
  return page.waitForFunction(
    ([x, y, wanted]) => {
      const [red, green, blue] = document.querySelector("canvas").getContext("2d").getImageData(x, y, 1, 1).data;
      return ((red << 16) | (green << 8) | blue) === wanted;
    },
    [column, row, colour],
  );
}

export const shows = (page, selector, text) => page.locator(selector, { hasText: text }).waitFor();
