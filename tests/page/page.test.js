// The page: its picture, its buttons, its devices and its server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { open, root, shows, unitIs } from "./support.js";

for (const isBuilt of [false, true]) {
  test(`keys move the dot, and a restart begins again (${isBuilt ? "built" : "run"})`, async (context) => {
    const { page } = await open(context, readFileSync(join(root, "tests/screens/dot-polled.s")), [], isBuilt);
    await unitIs(page, 2, 1, 0xffff00);
    await page.keyboard.type("dds");
    await unitIs(page, 4, 2, 0xffff00);
    const { width, height } = await page.locator("canvas").boundingBox();
    assert.ok(width === height && height > 0.9 * page.viewportSize().height);
    await page.keyboard.type("q");
    await shows(page, "#console", "4,2");
    await shows(page, "#state", "Ended with status 0");
    await page.getByRole("button", { name: "Restart" }).click();
    await unitIs(page, 4, 2, 0);
    await shows(page, "#state", "Running");
  });
}

test("a pause stops the program until it is resumed", async (context) => {
  const { page } = await open(context, "again: li $a0, 5\nli $v0, 1\nsyscall\nli $v0, 32\nsyscall\nb again\n");
  await shows(page, "#console", "55");
  await page.getByRole("button", { name: "Pause" }).click();
  await shows(page, "#state", "Paused");
  await page.waitForTimeout(500);
  const printed = await page.locator("#console").textContent();
  await page.waitForTimeout(300);
  assert.equal(await page.locator("#console").textContent(), printed);
  await page.getByRole("button", { name: "Resume" }).click();
  await shows(page, "#console", `${printed}5`);
});

test("a line is read, text stays text, and a fault is explained", async (context) => {
  const echo = "la $a0, line\nli $a1, 64\nli $v0, 8\nsyscall\nli $v0, 4\nsyscall\n";
  const { page, child } = await open(context, `.data\nline: .space 64\n.text\n${echo}lw $t0, 0 # <i>x</i>\n`);
  await page.locator("#line").fill("<b>é</b>");
  await page.keyboard.press("Enter");
  await shows(page, "#console", "<b>é</b> <b>é</b>");
  await shows(page, "#report", "lw $t0, 0 # <i>x</i>");
  assert.equal(await page.locator("b, i").count(), 0);
  await page.close();
  assert.deepEqual(await once(child, "exit"), [70, null]);
});

test("the Lab Sim shows its digits, its keypad interrupts, and a note plays", async (context) => {
  const source = `
    lui $s0, 0xffff
    li $t0, 0x82
    sb $t0, 0x12($s0)
    idle: b idle
    .ktext 0x80000180
    sb $t0, 0x12($s0)
    lbu $a0, 0x14($s0)
    sb $a0, 0x10($s0)
    li $v0, 34
    syscall
    li $a0, 69
    li $a1, 100
    li $v0, 31
    syscall
    eret`;
  const { page } = await open(context, source);
  await page.evaluate(() => {
    OscillatorNode.prototype.start = function () {
      document.body.dataset.pitch = this.frequency.value;
    };
    OscillatorNode.prototype.stop = () => {};
  });
  // Key 6 is in row 1 and column 2.
  await page.getByRole("button", { name: "6", exact: true }).click();
  await shows(page, "#console", "0x00000042");
  await page.locator("body[data-pitch='440']").waitFor();
  assert.equal(await page.locator("#digits svg:last-child .lit").count(), 2);
});

test("only the page itself is answered", async (context) => {
  const address = new URL((await open(context, "idle: b idle\n")).address);
  const status = (path, headers = {}) =>
    new Promise((answered) => {
      const options = { host: address.hostname, port: address.port, path, headers, agent: false };
      request(options, (response) => answered(response.resume().statusCode)).end();
    });
  assert.equal(await status(address.pathname), 200);
  assert.equal(await status("/"), 403);
  assert.equal(await status(`/${"0".repeat(32)}/`), 403);
  assert.equal(await status(address.pathname, { Host: `other.invalid:${address.port}` }), 403);
  assert.equal(await status(address.pathname, { Origin: "http://other.invalid" }), 403);
});

for (const isBuilt of [false, true]) {
  test(`a game that states no display is given one on the page (${isBuilt ? "built" : "run"})`, async (context) => {
    const game = "move $s0, $gp\nli $t0, 0xff8000\nsw $t0, 36($s0)\nidle: b idle\n";
    const { page } = await open(context, game, [], isBuilt);
    await shows(page, "#choice", "does not say what display");
    assert.equal(await page.getByLabel("Base").inputValue(), "0x10008000");
    await page.getByLabel("Columns").fill("8");
    await page.getByLabel("Rows").fill("4");
    await page.getByRole("button", { name: "Show" }).click();
    await unitIs(page, 1, 1, 0xff8000);
    await page.locator("#choice").waitFor({ state: "hidden" });
  });
}

test("a restart forgets the old output, and runs what is in the file now", async (context) => {
  const printing = (number) => `again: li $a0, ${number}\nli $v0, 1\nsyscall\nb again\n`;
  const { page, file } = await open(context, printing(1));
  const restart = () => page.getByRole("button", { name: "Restart" }).click();
  await shows(page, "#console", "111");
  writeFileSync(file, "li $a0, 2\nli $v0, 1\nsyscall\n");
  await restart();
  await shows(page, "#state", "Ended with status 0");
  assert.equal(await page.locator("#console").textContent(), "2");
  writeFileSync(file, "lli $a0, 3\n");
  await restart();
  await shows(page, "#report", "there is no instruction `lli`");
  writeFileSync(file, printing(3));
  await restart();
  await shows(page, "#console", /^3+$/);
});
