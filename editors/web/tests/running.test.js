import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { EXIT, profile, workbench } from "./fixtures.js";
import { built, onDisk } from "./support.js";

async function serve(t) {
  const server = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(readFileSync(built)),
  );
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mipsc.html`;
}

const colourAt = (tab, column, row, colour) =>
  tab.page.waitForFunction(
    ([x, y, wanted]) => {
      const [red, green, blue] = document.querySelector("canvas")?.getContext("2d").getImageData(x, y, 1, 1).data ?? [];
      return ((red << 16) | (green << 8) | blue) === wanted;
    },
    [column, row, colour],
  );

for (const [where, address] of [
  ["a disk", () => onDisk],
  ["a server", serve],
]) {
  test(`from ${where}, the first visit plays craps and fetches nothing`, async (t) => {
    const [tab, page, fetched] = [await (await profile(t))(), await address(t), []];
    tab.page.on("request", (request) => /^(blob|data):/.test(request.url()) || fetched.push(request.url()));
    await tab.go(page);
    await tab.shows("#program", "Runs craps.s as mars: it uses .eqv");
    await tab.press("Run");
    await tab.enter("1000000");
    await tab.status("Ended with status 0");
    // The chance of winning is 244/495.
    await tab.prints(/^How many games\? 1000000\nPercentage of games won: 49\n$/);
    assert.deepEqual(fetched, [page]);
  });
}

test("the file is at most 4 MB", () => assert.ok(readFileSync(built).length <= 4e6));

test("minesweeper runs from either of its files, and takes pasted lines in turn", async (t) => {
  const tab = await workbench(t);
  await tab.press("Minesweeper");
  await tab.press("grid.s");
  await tab.shows("#program", "Runs grid.s and minesweeper.s as");
  await tab.press("Run");
  await tab.status("Waiting for input");
  await tab.page.locator(".screen input").evaluate((field) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", "10\r\n2\r\n0\r\nann\r\n");
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  });
  await tab.prints(/bombs on the grid\? 10\n.*eed.* 2\n.*ann\n/s);
});

test("a line can be edited until Enter, and Ctrl-D ends the input", async (t) => {
  const copy =
    "li $a0, 0\nla $a1, b\nli $a2, 9\nli $v0, 14\nsyscall\nbeqz $v0, end\nmove $a0, $v0\nli $v0, 1\nsyscall\nb main";
  const tab = await workbench(t, `.data\nb: .space 9\n.text\nmain: ${copy}\nend: ${EXIT}`);
  await tab.press("Run");
  await tab.status("Waiting for input");
  for (const key of ["a", "x", "Backspace", "c", "ArrowLeft", "b", "Enter", "Control+d"])
    await tab.page.keyboard.press(key);
  await tab.status("Ended");
  await tab.prints(/^abc\n4$/);
});

test("an endless printer can be paused and stopped, and its text stays text", async (t) => {
  const tab = await workbench(
    t,
    '.data\ns: .asciiz "<img src=x onerror=alert(1)>\\n"\n.text\nmain: la $a0, s\nli $v0, 4\nl: syscall\nb l',
  );
  await tab.press("Run");
  await tab.shows(".terminal .faint", /\d,\d+,\d+ instructions|\d{3},\d+ instructions/);
  await tab.press("Pause");
  await tab.status("Paused");
  await tab.press("Continue");
  await tab.press("Stop");
  await tab.status("Stopped");
  assert.match(await tab.output(), /<img src=x onerror=alert\(1\)>\n/);
  assert.ok((await tab.output()).length < 2e6);
  assert.equal(await tab.page.locator("main img").count(), 0);
});

test("a fault's explanation links to its lines, and the run can be mended", async (t) => {
  const tab = await workbench(
    t,
    `.data\nv: .word 1, 2\n.text\nmain: li $t0, 1\nnop\nlw $a0, v($t0)\nli $v0, 1\nsyscall\n${EXIT}`,
  );
  await tab.press("Run");
  await tab.status("Failed at craps.s:6");
  await tab.shows(".report.error", "not a multiple of 4");
  await tab.page.locator(".report.error").getByRole("button", { name: "craps.s:4" }).click();
  assert.equal(
    await tab.page.evaluate(() => getSelection().anchorNode.parentElement.closest(".cm-line").textContent),
    "main: li $t0, 1",
  );
  await tab.value("$t0").click();
  await tab.page.getByLabel("New value").fill("4");
  await tab.press("Set");
  await tab.press("Continue");
  await tab.prints(/^2$/);
});

test("a program that does not assemble says why", async (t) => {
  const tab = await workbench(t, "main: j mian");
  await tab.press("Run");
  await tab.shows(".report.error", "did you mean `main`?");
  await tab.button("craps.s:1").waitFor();
});

test("a program reads and writes the project's files", async (t) => {
  const call = (name, mode, service, size) =>
    `la $a0, ${name}\nli $a1, ${mode}\nli $v0, 13\nsyscall\nmove $a0, $v0\nla $a1, b\nli $a2, ${size}\nli $v0, ${service}\nsyscall\n`;
  const source = `.data\ni: .asciiz "in.txt"\no: .asciiz "./out.txt"\nb: .space 8\n.text\nmain: ${call("i", 0, 14, 8)}${call("o", 1, 15, 3)}${EXIT}`;
  const tab = await workbench(t, { "in.txt": "abcdef", "copy.s": source });
  await tab.press("Run");
  await tab.press("out.txt");
  assert.deepEqual(await tab.source(), ["abc"]);
});

test("the seed, the arguments, the delay slots and the dialect can be chosen", async (t) => {
  const random = "li $a0, 0\nli $v0, 41\nsyscall\nli $v0, 1\nsyscall\n";
  const tab = await workbench(t, `main: lw $a0, 4($a1)\nb on\nlw $a0, ($a1)\non: li $v0, 4\nsyscall\n${random}${EXIT}`);
  await tab.configure({ dialect: "mars", args: '"a b" c', delaySlots: true, seed: "42" });
  await tab.shows("#program", "as mars");
  await tab.press("Run");
  // SplitMix64 mixes the seed twice, and the result seeds Java's generator.
  const mix = (seed) =>
    [
      [30n, 0xbf58476d1ce4e5b9n],
      [27n, 0x94d049bb133111ebn],
      [31n, 1n],
    ].reduce(
      (bits, [shift, factor]) => BigInt.asUintN(64, (bits ^ (bits >> shift)) * factor),
      BigInt.asUintN(64, seed + 0x9e3779b97f4a7c15n),
    );
  const first = BigInt.asIntN(32, ((mix(mix(42n)) ^ 0x5deece66dn) * 0x5deece66dn + 11n) >> 16n);
  await tab.prints(`a b${first}`);
});

test("snake draws, and takes keys at once", async (t) => {
  const tab = await workbench(t);
  await tab.press("Snake");
  await tab.press("Run");
  await colourAt(tab, 0, 0, 0x5a6478);
  await tab.page.keyboard.type("wq");
  await tab.prints("Apples eaten");
});

test("a game that waits for a key in a service gets it, and going back undraws", async (t) => {
  const tab = await workbench(t, `main: li $v0, 12\nsyscall\nsw $v0, ($gp)\n${EXIT}`);
  await tab.configure({ display: "4x4@gp" });
  await tab.press("Run");
  await tab.shows(".terminal .faint", "instruction");
  await tab.page.keyboard.type("z");
  await colourAt(tab, 0, 0, 0x7a);
  await tab.status("Ended");
  await tab.press("Rewind");
  await colourAt(tab, 0, 0, 0);
});

test("the Digital Lab Sim shows its digits and gives its keys", async (t) => {
  const scan = "li $t1, 1\nsb $t1, 0x12($t0)\nlbu $a0, 0x14($t0)\nbeqz $a0, scan\nli $v0, 1\nsyscall\n";
  const tab = await workbench(t, `main: lui $t0, 0xffff\nli $t1, 6\nsb $t1, 0x10($t0)\nscan: ${scan}${EXIT}`);
  await tab.press("Run");
  await tab.page.locator(".keypad").getByText("1").click();
  // MARS gives the column in the high half of the byte, and the row in the low.
  await tab.prints(/^33$/);
  assert.equal(await tab.page.locator(".digits .lit").count(), 2);
});
