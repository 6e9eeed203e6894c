// The page as a terminal: what is typed on it, and what is printed there.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, shows } from "./support.js";

/** Prints a dot, and waits for the Lab Sim's key 0, so that a test decides how slow the reader is. */
const SLOWLY = `
  li $a0, '.'
  li $v0, 11
  syscall
  lui $s0, 0xffff
  li $t0, 1
  wait: sb $t0, 0x12($s0)
  lbu $t1, 0x14($s0)
  beqz $t1, wait
`;
const BRACKET_NUMBERS = `
  again: li $v0, 5
  syscall
  move $s1, $v0
  li $a0, '['
  li $v0, 11
  syscall
  move $a0, $s1
  li $v0, 1
  syscall
  li $a0, ']'
  li $v0, 11
  syscall
  b again
`;
const LIST_KEYS = `
  poll: lw $t0, 0($s0)
  beqz $t0, poll
  lw $a0, 4($s0)
  li $v0, 1
  syscall
  li $a0, ' '
  li $v0, 11
  syscall
  b poll
`;

async function openSlow(context, source) {
  const { page } = await open(context, SLOWLY + source);
  await shows(page, "#console", ".");
  return { page, release: () => page.getByRole("button", { name: "0", exact: true }).click() };
}

const printed = (page) => page.locator("#console").textContent();

function paste(page, text) {
  return page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}

test("what is typed ahead waits for the read, and can still be rubbed out", async (context) => {
  const { page, release } = await openSlow(context, BRACKET_NUMBERS);
  await page.keyboard.type("10000000\n129");
  await release();
  await shows(page, "#draft", "129");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("5\n");
  await shows(page, "#console", "[125]");
  assert.equal(await printed(page), ".10000000\n[10000000]125\n[125]");
});

test("keys reach the field when it has lost the focus", async (context) => {
  const { page } = await open(context, BRACKET_NUMBERS);
  await page.locator("#line").fill("1");
  await page.locator("h1").click();
  await page.keyboard.type("25\n");
  await shows(page, "#console", "[125]");
  await page.locator("#line").fill("7");
  await page.locator("h1").click();
  await page.keyboard.press("Enter");
  await shows(page, "#console", "[7]");
});

test("a paste keeps its lines, in the field and before it appears", async (context) => {
  const { page, release } = await openSlow(context, BRACKET_NUMBERS);
  await paste(page, "1\r\n2\r\n");
  await release();
  await page.locator("#line").fill("3");
  await paste(page, "4\n5\n6");
  await page.keyboard.type("7\n");
  await shows(page, "#console", "[1]2 [2]34 [34]5 [5]67 [67]");
});

test("every press arrives, a held key does not pile up, and no letter becomes another", async (context) => {
  const { page, release } = await openSlow(context, LIST_KEYS);
  await page.keyboard.type("aaaaaa");
  for (let count = 0; count < 9; count++) await page.keyboard.down("b");
  await page.evaluate(() => {
    for (const key of ["é", "š"]) document.dispatchEvent(new KeyboardEvent("keydown", { key }));
  });
  await release();
  await shows(page, "#console", "161");
  assert.equal((await printed(page)).trim(), ".97 97 97 97 97 97 98 98 98 98 233 197 161");
});

for (const [way, end] of [
  ["its button", (page) => page.getByRole("button", { name: "End input" }).click()],
  ["Ctrl-D", (page) => page.keyboard.press("Control+d")],
]) {
  test(`the input is ended by ${way}`, async (context) => {
    const count = "again: li $a0, 0\nmove $a1, $gp\nli $a2, 8\nli $v0, 14\nsyscall\nadd $s0, $s0, $v0\nbgtz $v0, again\n";
    const { page } = await open(context, `${count}move $a0, $s0\nli $v0, 17\nsyscall\n`);
    await page.locator("#line").fill("abc");
    await end(page);
    await shows(page, "#state", "Ended with status 3");
  });
}

test("a paused program neither reads nor prints", async (context) => {
  const { page } = await open(context, BRACKET_NUMBERS);
  await shows(page, "#state", "Waiting for a line");
  await page.getByRole("button", { name: "Pause" }).click();
  await shows(page, "#state", "Paused");
  await page.keyboard.type("8\n");
  await page.waitForTimeout(500);
  assert.equal(await printed(page), "");
  await page.getByRole("button", { name: "Resume" }).click();
  await shows(page, "#console", "[8]");
});

test("output can be scrolled back while it grows", async (context) => {
  const lines = "again: move $a0, $s0\nli $v0, 1\nsyscall\nli $a0, 10\nli $v0, 11\nsyscall\nli $v0, 32\nsyscall\n";
  const { page } = await open(context, `${lines}addi $s0, $s0, 1\nb again\n`);
  const top = () => page.locator("#console").evaluate((element) => element.scrollTop);
  await shows(page, "#console", "99 100");
  assert.ok((await top()) > 0);
  const last = await page.locator("#console").evaluate((element) => {
    element.scrollTop = 0;
    return Number(element.textContent.split("\n").at(-2));
  });
  await shows(page, "#console", `${last + 30} ${last + 31}`);
  assert.equal(await top(), 0);
});

test("control codes are obeyed or left out, even when they come in pieces", async (context) => {
  const text = "gone\\033[2J10%\\r99%\\r\\nab\\bc\\007 \\033[1;31mred\\033[0m\\033[?25l.";
  const source = `.data\ntext: .asciiz "${text}"\n.text
    again: lb $a0, text($s0)
    li $v0, 11
    syscall
    li $a0, 5
    li $v0, 32
    syscall
    addi $s0, $s0, 1
    lb $t0, text($s0)
    bnez $t0, again`;
  const { page } = await open(context, source);
  await shows(page, "#state", "Ended");
  assert.equal(await printed(page), "99%\nac red.");
  const red = page.locator("#console span[style*='bold']").last();
  assert.equal(await red.evaluate((run) => run.style.color), "rgb(255, 107, 107)");
});
