import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { EXIT, profile, workbench } from "./fixtures.js";

test("errors and warnings show as they are typed, and go when mended", async (t) => {
  const tab = await workbench(t, `main: j mian\n${EXIT}`);
  await tab.shows(".problems", "craps.s:1 error: mian is not defined");
  await tab.shows(".cm-lintRange-error", /^mian$/);
  await tab.write(`main: jal f\n${EXIT}f: jal g\njr $ra\ng: jr $ra`);
  await tab.shows(".problems", "warning: f cannot return");
  await tab.write(`main: ${EXIT}`);
  await tab.page.locator(".problems").waitFor({ state: "detached" });
});

test("the keyboard reaches hover, completion and a definition in another file", async (t) => {
  const helper = '.globl greet\ngreet: jr $ra # <b id="bold">\n';
  const tab = await workbench(t, { "my helper.s": helper, "other.s": "greeting: nop", "top.s": `main: ${EXIT}` });
  await tab.shows("#program", "Runs top.s as");
  await tab.write(`.globl main\nmain: jal greet\n${EXIT}`);
  await tab.shows("#program", "Runs top.s and my helper.s");
  await tab.page.keyboard.type("b gre");
  await tab.shows(".cm-tooltip-autocomplete", "greet");
  await tab.page.waitForTimeout(150);
  for (const key of ["ArrowDown", "Enter", "ArrowLeft", "F1"]) await tab.page.keyboard.press(key);
  await tab.shows(".explanation", '<b id="bold">');
  await tab.page.keyboard.press("F12");
  await tab.shows("nav [aria-current=true]", "my helper.s");
});

test("labels go to the margin as they are typed, and instructions line up", async (t) => {
  const tab = await workbench(t, "main:");
  await tab.page.keyboard.type("\nnop\nnext: nop\nnop");
  assert.deepEqual(await tab.source(), ["main:", "        nop", "next: nop", "      nop"]);
});

test("an included file belongs to the program that includes it", async (t) => {
  const tab = await workbench(t, { "a.asm": '.include "m.asm"\ndone', "m.asm": `.macro done\n${EXIT}.end_macro` });
  await tab.shows("#program", "Runs a.asm as mars");
  await tab.press("Run");
  await tab.status("Ended with status 0");
});

test("files and projects can be made, renamed and deleted", async (t) => {
  const tab = await workbench(t);
  const name = async (text) => {
    await tab.page.getByLabel("Name", { exact: true }).fill(text);
    await tab.page.keyboard.press("Enter");
  };
  await tab.press("New project");
  await name("Lab <1>");
  await tab.press("Run");
  await tab.prints("Hello!");
  await tab.press("New file");
  await name("main");
  await tab.shows("dialog", "There is already a main.s");
  await name("two");
  await tab.choose("This file", "Rename");
  await name("three.s");
  await tab.button("three.s").waitFor();
  await tab.choose("This project", "Delete");
  await tab.press("Delete");
  await tab.shows("#program", "craps.s");
  assert.deepEqual(
    await tab.page.evaluate(() => Object.keys(localStorage).filter((key) => key.startsWith("mipsc/"))),
    [],
  );
});

const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const SCREENS = { light: { width: 1366, height: 768 }, dark: { width: 820, height: 1180 } };

for (const [colorScheme, viewport] of Object.entries(SCREENS)) {
  test(`in ${colorScheme}, each screen passes axe's rules and fits the window`, async (t) => {
    const tab = await (await (await profile(t, { colorScheme, viewport, hasTouch: colorScheme === "dark" }))()).go();
    await tab.page.evaluate(axe);
    const check = async () => {
      const { violations } = await tab.page.evaluate(() => window.axe.run());
      assert.deepEqual(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        [],
      );
      assert.ok(
        await tab.page.evaluate(
          () => document.body.scrollWidth <= innerWidth && document.body.scrollHeight <= innerHeight,
        ),
      );
    };
    await check();
    await tab.write(".data\nv: .word 1, 2\n.text\nmain: lw $t0, v\nlw $t1, ($t0)");
    await tab.press("Run");
    await tab.status("Failed");
    for (const title of ["Machine code", "Counts and caches"]) await tab.page.getByText(title).click();
    await tab.page.getByLabel("Cache", { exact: true }).check();
    await tab.value("$t0").click();
    await check();
    for (const dialog of ["Settings", "Keys", "Share"]) {
      await tab.press(dialog);
      await tab.shows("dialog[open] h2", dialog);
      await check();
      await tab.page.keyboard.press("Escape");
    }
  });
}
