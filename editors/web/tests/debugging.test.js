import assert from "node:assert/strict";
import { test } from "node:test";
import { EXIT, workbench } from "./fixtures.js";

const SUM = `.data
marks:  .word 10, 20, 30
total:  .word 0
.text
main:   li $t0, 0
next:   lw $a0, marks($t0)
        jal add_on
        addi $t0, $t0, 4
        blt $t0, 12, next
        ${EXIT}add_on: addi $sp, $sp, -4
        sw $ra, ($sp)
        lw $t1, total
        add $t1, $t1, $a0
        sw $t1, total
        addi $sp, $sp, 4
        jr $ra
`;

const is = (tab, name, value) =>
  tab
    .value(name)
    .locator(".number", { hasText: new RegExp(`^${value}$`) })
    .waitFor();
const clickLine = (tab, line) => tab.page.locator(".cm-lineNumbers").getByText(String(line), { exact: true }).click();
const unfold = (tab, title) => tab.page.locator("summary", { hasText: title }).first().click();

async function moves(tab, ...steps) {
  for (const [key, line] of steps) {
    await tab.page.keyboard.press(key);
    await tab.status(new RegExp(`Paused at craps.s:${line}\\b`));
  }
}

test("steps go both ways, and mark what they changed in any format", async (t) => {
  const tab = await workbench(t, SUM);
  await moves(tab, ["F7", 5], ["F7", 6], ["F7", 7]);
  await tab.status("$a0 = 10 (was 0)");
  await tab.page.getByLabel("Number format").selectOption("x");
  await is(tab, "$a0", "0x0000000a");
  assert.deepEqual(await tab.page.locator(".registers .changed .name").allTextContents(), ["$at", "$a0", "pc"]);
  await moves(tab, ["F6", 8], ["F8", 18], ["Shift+F6", 8], ["Shift+F8", 5]);
});

test("a breakpoint follows its line, and takes a condition", async (t) => {
  const tab = await workbench(t, SUM);
  await clickLine(tab, 15);
  await tab.page.locator(".cm-content").press("Control+Home");
  await tab.page.keyboard.insertText("# sums\n");
  const condition = tab.page.getByLabel("Condition of the breakpoint at craps.s:16");
  await condition.fill("$a0 == 30");
  await condition.press("Enter");
  await moves(tab, ["F5", 16]);
  await is(tab, "total", 30);
  await tab.shows(".frames li", /add_on craps.s:16.*saved \$ra/);
  await condition.fill("nonsense");
  await condition.press("Enter");
  await tab.shows(".points .objection", "nonsense");
});

test("a value leads back to its write, and can be watched", async (t) => {
  const tab = await workbench(t, SUM);
  await tab.press("Run");
  await tab.status("Ended");
  await is(tab, "total", 60);
  await tab.value("total").click();
  await tab.press("Back to where it was written");
  await tab.status("Paused at craps.s:16 · this is about to change total from 30 to 60");
  await tab.page.locator(".selection").getByText("Pause at writes").click();
  await tab.press("Rewind");
  await tab.status("from 10 to 30");
  await unfold(tab, "marks");
  await tab.value("[2]").click();
  await tab.page.getByLabel("New value").fill("marks[0] * 10");
  await tab.press("Set");
  await is(tab, "[2]", 100);
  await tab.press("Remove the watchpoint on total");
  await tab.press("Continue");
  await is(tab, "total", 130);
});

test("memory can be seen by its address", async (t) => {
  const tab = await workbench(t, SUM);
  await tab.press("Run");
  await unfold(tab, "By address");
  await tab.page.getByLabel("Words from").fill("marks[1]");
  await tab.page.keyboard.press("Enter");
  await is(tab, "0x10010004", 20);
  await is(tab, "0x1001000c", 60);
});

test("machine words stand under their source, and can be stepped", async (t) => {
  const tab = await workbench(t, SUM);
  await moves(tab, ["F7", 5], ["F7", 6]);
  await unfold(tab, "Machine code");
  await tab.page.getByLabel("Step one machine word").check();
  await tab.shows(".words li", /lw \$a0, marks\(\$t0\)00400004 3c011001/);
  await tab.press("Step");
  await tab.shows(".fields", /R format.*000000000010100000001.*100001/);
});

test("counts and the cache follow the run in both directions", async (t) => {
  const tab = await workbench(t, SUM);
  await unfold(tab, "Counts and caches");
  await tab.page.getByLabel("Count instructions").check();
  await tab.page.getByLabel("Cache", { exact: true }).check();
  await tab.press("Run");
  // Three turns of four accesses, to one block of data and one of the stack.
  await tab.shows(".inspector p", "Hits 10, misses 2");
  await tab.shows(".blocks tr", /0x10010000marks/);
  assert.deepEqual((await tab.page.locator(".counts div div").allTextContents()).slice(0, 3), ["1", "9", "3"]);
  await tab.press("Rewind");
  await tab.shows(".inspector p", "Hits 0, misses 0");
  await tab.page.getByLabel("Cache's shape").fill("words=3");
  await tab.page.keyboard.press("Enter");
  await tab.shows(".objection", "power of 2");
});

test("after an edit, the next run is of the new text", async (t) => {
  const tab = await workbench(t, SUM);
  await moves(tab, ["F7", 5]);
  await tab.write(SUM.replace("30", "70"));
  await tab.status("changed since this run began");
  await tab.press("Run");
  await is(tab, "total", 100);
});
