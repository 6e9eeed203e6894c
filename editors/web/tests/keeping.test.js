import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { unzipSync, zipSync } from "fflate";
import { EXIT, profile, workbench } from "./fixtures.js";
import { onDisk } from "./support.js";

const released = (name) => readFileSync(new URL(`released/${name}`, import.meta.url), "utf8");
const linkTo = (json) => `${onDisk}#project=${gzipSync(json).toString("base64url")}`;

async function saved(tab, menu, item) {
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.choose(menu, item)]);
  return readFileSync(await download.path());
}

test("work survives a reload and a crash, and an example can be reset", async (t) => {
  const open = await profile(t);
  const first = await (await open()).go();
  await first.press("Snake");
  await first.write("main: nop # one");
  await first.page.reload();
  await first.shows(".cm-content", "# one");
  await first.write("main: nop # two");
  await first.page.evaluate(() => new Promise((done) => setTimeout(done, 200)));
  const debugging = await first.page.context().newCDPSession(first.page);
  debugging.send("Page.crash").catch(() => {});
  await first.page.waitForEvent("crash");
  const second = await (await open()).go();
  assert.deepEqual(await second.source(), ["main: nop # two"]);
  await second.choose("This project", "Reset");
  await second.press("Reset");
  await second.shows(".cm-content", "# Snake.");
});

test("two tabs see each other's edits, and lose none", async (t) => {
  const open = await profile(t);
  const [first, second] = [await (await open()).go(), await (await open()).go()];
  await first.write("main: nop");
  await second.shows(".cm-content", /^main: nop$/);
  await second.open({ "b.s": "b: nop" });
  await first.page.keyboard.type(" # more");
  await first.button("b.s").waitFor();
  await second.press("craps.s");
  await second.shows(".cm-content", /^main: nop # more$/);
});

test("the page says when the browser will not store the work, and goes on", async (t) => {
  const full = await workbench(t, { "big.txt": "line\n".repeat(2e6) });
  await full.shows(".notices", "not storing your work");
  await full.choose("This file", "Delete");
  await full.press("Delete");
  await full.page.locator(".notices p").waitFor({ state: "detached" });

  const refused = await (await profile(t))();
  await refused.page.addInitScript(() =>
    Object.defineProperty(window, "localStorage", { get: () => window.none.storage }),
  );
  await (await refused.go()).write(`main: li $a0, 7\nli $v0, 1\nsyscall\n${EXIT}`);
  await refused.shows(".notices", "not storing your work");
  await refused.press("Run");
  await refused.prints("7");
});

test("a link opens beside the reader's work, once", async (t) => {
  const author = await workbench(t, "main: nop # the author's é");
  await author.configure({ seed: "7" });
  await author.press("Share");
  const link = await author.page.getByLabel("The link").inputValue();
  const reader = await workbench(t, "main: nop # the reader's");
  await reader.page.goto(link);
  await reader.shows(".cm-content", "the author's é");
  await reader.press("Craps");
  await reader.shows(".cm-content", "the reader's");
  await reader.page.goto(link);
  await reader.shows("nav [aria-current=true]", "Craps-2");
  assert.equal(await reader.button("Craps-3").count(), 0);
  await reader.press("Settings");
  assert.equal(await reader.page.getByLabel("Seed").inputValue(), "7");
});

test("a bad link is refused with its cause", async (t) => {
  const tab = await workbench(t);
  const project = (files) => JSON.stringify({ version: 1, name: "x", settings: {}, files });
  for (const [link, cause] of [
    [linkTo(project([["a.s", { text: "nop" }]])).slice(0, -9), "incomplete"],
    [linkTo('{"version":2}'), "later release"],
    [linkTo(project([["../a.s", { text: "" }]])), "damaged"],
    [linkTo(project([["a.s", { text: 5 }]])), "damaged"],
    [linkTo("null"), "damaged"],
    [linkTo(project([["a.s", { text: " ".repeat(2e7) }]])), "damaged"],
  ]) {
    await tab.page.goto(link);
    await tab.shows(".notices", cause);
    await tab.press("Dismiss");
  }
});

test("a file is saved as it was opened, with only its edit", async (t) => {
  const tab = await workbench(t);
  const forms = {
    "marked.S": ["\uFEFFmain: nop # é\r\nnop\r\n", "utf8"],
    "old.asm": ["main: nop # \xb2\xe2\x81\x8d\nnop\n", "latin1"],
  };
  for (const [name, [text, encoding]] of Object.entries(forms)) {
    await tab.open({ [name]: Buffer.from(text, encoding) });
    await tab.page.locator(".cm-content").press("Control+End");
    await tab.page.keyboard.insertText("# end");
    assert.deepEqual(await saved(tab, "This file", "Save to disk"), Buffer.from(`${text}# end`, encoding));
  }
  await tab.open({ "wide.s": Buffer.from("\uFEFFmain: nop # é", "utf16le") });
  assert.deepEqual(await tab.source(), ["main: nop # é"]);
  await tab.open({ "data.bin": Buffer.of(0, 255) });
  await tab.shows(".source", "is not text. It has 2 bytes");
});

test("a dropped file never replaces another", async (t) => {
  const tab = await workbench(t);
  const dataTransfer = await tab.page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["main: nop"], "craps.s"));
    return transfer;
  });
  await tab.page.locator(".cm-content").dispatchEvent("drop", { dataTransfer });
  await tab.shows(".notices", "craps-2.s");
  await tab.press("craps.s");
  await tab.shows(".cm-line", /^# Plays craps/);
  assert.ok(!(await tab.source()).join().includes("main: nop"));
});

test("a zip is a project, both ways", async (t) => {
  const files = {
    "lab/a.s": Buffer.from('.include "lib/m.s"'),
    "lab/lib/m.s": Buffer.from(EXIT),
    "__MACOSX/lab/._a.s": Buffer.of(0),
  };
  const tab = await workbench(t, { "Lab 2.zip": zipSync(files) });
  await tab.shows("#program", "Runs a.s");
  await tab.configure({ seed: "3" });
  const zip = await saved(tab, "This project", "Save as a zip");
  assert.deepEqual(Object.keys(unzipSync(zip)), ["a.s", "lib/m.s", "mipsc-settings.json"]);
  await tab.open({ "bad.zip": zip.subarray(0, 50) });
  await tab.shows(".notices", "bad.zip was not opened");
  await tab.open({ "out.zip": zipSync({ "a/../../b.s": Buffer.of(1) }) });
  await tab.shows(".notices", "out.zip was not opened");
});

test("what version 1 stored and linked opens whole", async (t) => {
  const stored = await (await profile(t))();
  await stored.page.addInitScript(
    (entries) => Object.assign(localStorage, entries),
    JSON.parse(released("storage-1.json")),
  );
  const linked = await (await profile(t))();
  for (const tab of [await stored.go(), await linked.go(onDisk + released("link-1.txt").trim())]) {
    await tab.press("Run");
    await tab.prints(/^two words255$/);
  }
});

test("a later release's work is left alone", async (t) => {
  const tab = await (await profile(t))();
  await tab.page.addInitScript(() => localStorage.setItem("mipsc/craps/craps.s", '{"version":2}'));
  await (await tab.go()).shows(".notices", "later release");
  await tab.write("nop");
  assert.equal(await tab.page.evaluate(() => localStorage.getItem("mipsc/craps/craps.s")), '{"version":2}');
});
