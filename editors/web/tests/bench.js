// The workbench against `mipsc run --interpret`, on the workloads of `cargo bench`. It needs `cargo build --release`.

import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { built, launch, root, Tab } from "./support.js";

/** The share of each workload's size that is run, since those sizes are for native code. */
const SHARE = 1 / 20;
const ROUNDS = 3;

const mipsc = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "release/mipsc");
const sizes = JSON.parse(readFileSync(resolve(root, "benches/workloads/sizes.json")));
const workloads = Object.entries(sizes).map(([name, { large }]) => [
  `benches/workloads/${name}.s`,
  Math.round(large * SHARE),
]);

async function median(measure) {
  const times = [];
  while (times.length < ROUNDS) times.push(await measure());
  return times.sort((first, second) => first - second)[ROUNDS >> 1];
}

/** It runs in the page, whose own clock leaves out the time that driving it takes. */
function noteTimes() {
  addEventListener("keydown", () => Object.assign(window, { typed: performance.now(), ended: 0 }), { capture: true });
  new MutationObserver(() => {
    if (document.querySelector("#program")?.textContent.includes(" as ")) window.ready ??= performance.now();
    if (document.querySelector("#status")?.textContent.startsWith("Ended")) window.ended ||= performance.now();
  }).observe(document, { subtree: true, childList: true, characterData: true });
}

const browser = await launch();
async function freshTab() {
  const page = await browser.newPage();
  await page.addInitScript(noteTimes);
  return new Tab(page).go();
}

const ready = await median(async () => {
  const { page } = await freshTab();
  return page.evaluate("ready").finally(() => page.close());
});
console.log(`${(statSync(built).size / 1e6).toFixed(2)} MB, ready in ${ready.toFixed(0)} ms`);

const rows = {};
for (const [path, size] of [["asm/craps.s", 1_000_000], ...workloads].filter(([path]) =>
  path.includes(process.argv[2] ?? ""),
)) {
  let printed;
  const native = await median(() => {
    const start = performance.now();
    printed = execFileSync(mipsc, ["run", "--interpret", "--seed=1", path], {
      cwd: root,
      input: `${size}\n`,
      maxBuffer: 1 << 30,
    });
    return performance.now() - start;
  });
  const tab = await freshTab();
  await tab.open({ "workload.s": readFileSync(resolve(root, path)) });
  await tab.configure({ seed: "1" });
  const web = await median(async () => {
    await tab.press("Run");
    await tab.enter(size);
    await tab.page.waitForFunction(() => window.ended, null, { polling: 100, timeout: 120_000 });
    await tab.prints(printed.toString().trim().slice(-9));
    return tab.page.evaluate("ended - typed");
  });
  await tab.page.close();
  rows[path] = {
    "interpreter, ms": Math.round(native),
    "workbench, ms": Math.round(web),
    ratio: +(web / native).toFixed(2),
  };
}
console.table(rows);
await browser.close();
