// A browser for each test file, and a fresh profile for each test. Any error in a page fails its test.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { launch, Tab } from "./support.js";

let browser;
before(async () => {
  browser = await launch();
});
after(() => browser.close());

/** Gives a function that opens a tab. All its tabs share their storage. */
export async function profile(test, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 }, ...options });
  const errors = [];
  context.on("weberror", (failure) => errors.push(failure.error().stack));
  test.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return async () => new Tab(await context.newPage());
}

/** A tab with these files in the craps project, or with this source in place of craps. */
export async function workbench(test, source) {
  const tab = await (await (await profile(test))()).go();
  if (typeof source === "string") await tab.write(source);
  else if (source) await tab.open(source);
  return tab;
}

export const EXIT = "li $v0, 10\nsyscall\n";
