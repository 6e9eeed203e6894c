// `npm run frames`: how many new pictures a second Chromium shows of a program that redraws 512 x 256 units.
// MIPSC names the mipsc to measure. Playwright would record every response, which halves the rate, so this speaks
// the browser's protocol itself.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const SECONDS = 5;
const mipsc = process.env.MIPSC ?? resolve(import.meta.dirname, "../../target/release/mipsc");
const REDRAW = `frame: li $t0, 0x10010000
  li $t1, 0x10090000
  addiu $s0, $s0, 0x0103
unit: addu $t2, $t0, $s0
  sw $t2, ($t0)
  addiu $t0, $t0, 4
  bne $t0, $t1, unit
`;
/** @type {Record<string, string>} */
const PROGRAMS = {
  "without a pause": `${REDRAW} b frame`,
  "sleeping 16 ms a frame": `${REDRAW} li $a0, 16\n li $v0, 32\n syscall\n b frame`,
};

/**
 * Runs in the page. It counts the screen's refreshes, and those before which a new picture was drawn.
 * @param {number} seconds
 * @returns {Promise<string>}
 */
function count(seconds) {
  let [isNew, shown, refreshes] = [false, 0, 0];
  const canvas = CanvasRenderingContext2D.prototype;
  canvas.putImageData = new Proxy(canvas.putImageData, {
    apply(draw, context, parts) {
      isNew = true;
      Reflect.apply(draw, context, parts);
    },
  });
  const look = () => {
    [isNew, shown, refreshes] = [false, shown + Number(isNew), refreshes + 1];
    requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
  const report = () => `${shown / seconds} new pictures in ${refreshes / seconds} refreshes a second`;
  return new Promise((done) => setTimeout(() => done(report()), 1000 * seconds));
}

/**
 * @param {string} address
 * @param {string} profile
 * @returns {Promise<string>}
 */
async function watch(address, profile) {
  const options = ["--headless", "--no-sandbox", "--remote-debugging-pipe", "--window-size=1280,720"];
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"];
  const words = [...options, ...quiet, `--user-data-dir=${profile}`, address];
  const browser = spawn(process.env.CHROMIUM ?? "chromium", words, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const [toBrowser, fromBrowser] = /** @type {import("node:stream").Duplex[]} */ (browser.stdio.slice(3));
  /** @type {(method: string, params?: object, sessionId?: string) => Promise<any>} */
  const ask = async (method, params, sessionId) => {
    toBrowser.write(`${JSON.stringify({ id: 1, method, params, sessionId })}\0`);
    for (;;) {
      const messages = String(await once(fromBrowser, "data")).split("\0");
      const answer = messages.find((message) => message.startsWith('{"id":1'));
      if (answer) return JSON.parse(answer).result;
    }
  };
  // The browser is busy with its own start for a while.
  await sleep(1000 * SECONDS);
  /** @type {{ targetInfos: { url: string, targetId: string }[] }} */
  const { targetInfos } = await ask("Target.getTargets");
  const targetId = targetInfos.find((target) => target.url === address)?.targetId;
  const { sessionId } = await ask("Target.attachToTarget", { targetId, flatten: true });
  const counted = await ask("Runtime.evaluate", { expression: `(${count})(${SECONDS})`, awaitPromise: true }, sessionId);
  await Promise.all([once(browser, "exit"), ask("Browser.close")]);
  return counted.result.value;
}

for (const [name, source] of Object.entries(PROGRAMS)) {
  const folder = mkdtempSync(join(tmpdir(), "mipsc-frames-"));
  writeFileSync(join(folder, "p.s"), source);
  const game = spawn(mipsc, ["run", "--web", "--no-warnings", "--display", "512x256@static", "p.s"], { cwd: folder });
  const address = String(await once(game.stderr, "data")).match(/http:\S+/)?.[0] ?? "";
  console.log(`${name}: ${await watch(address, join(folder, "profile"))}`);
  game.kill();
  rmSync(folder, { recursive: true, maxRetries: 5 });
}
