// Does what `mipsc run --interpret` does, with the built engine, so that the harness of tests/cases can check that.

import { readdirSync, readFileSync, statSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { instantiate } from "../dist/parts/instance.js";

const [REJECTED, FAILED] = [65, 71];
const SWITCHES = ["interpret", "stats", "delay-slots", "sanitize", "self-modifying"];
const VALUES = ["dialect", "entry", "exception-file", "memory", "seed"];

const words = process.argv.slice(3);
const end = words.indexOf("--");
const options = Object.fromEntries([
  ...SWITCHES.map((name) => [name, { type: "boolean" }]),
  ...VALUES.map((name) => [name, { type: "string" }]),
]);
const { values, positionals } = parseArgs({ args: words.slice(0, end), options, allowPositionals: true });
const settings = Object.entries(values).map(([name, value]) => [
  name.replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
  value,
]);

function write(descriptor, text) {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length; ) done += writeSync(descriptor, bytes, done);
}

function take([{ event, body, success, message }, attachment]) {
  if (event === "mipsc/print") write(body.stream === "output" ? 1 : 2, attachment);
  if (event === "output") write(2, body.output);
  if (event === "exited") process.exit(body.exitCode);
  if (event === "mipsc/panic" || success === false) {
    write(2, message ?? body.message);
    process.exit(event ? FAILED : REJECTED);
  }
}

const engine = instantiate(
  new WebAssembly.Module(readFileSync(new URL("../dist/parts/engine.wasm", import.meta.url))),
  take,
);
const request = (command, parameters) => engine.send([{ type: "request", seq: 0, command, arguments: parameters }, []]);
for (const name of readdirSync(".", { recursive: true }).filter((name) => statSync(name).isFile())) {
  engine.send([{ type: "file", name }, readFileSync(name)]);
}
engine.send([{ type: "file", name: ".input" }, readFileSync(0)]);
request("launch", {
  ...Object.fromEntries(settings),
  files: positionals,
  args: words.slice(end + 1),
  input: ".input",
  noDebug: true,
});
request("configurationDone");
for (let wait = 0; Number.isFinite(wait); wait = engine.takeTurn()) await sleep(wait);
process.exit(FAILED);
