// Makes dist/mipsc.html: the engine, the worker, the page and its style, all in one file.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const TARGET = "wasm32-unknown-unknown";
// The interpreter goes from one instruction to the next by tail calls.
const RUST_FLAGS = ["-Ctarget-feature=+tail-call,+simd128", "-Clink-arg=-zstack-size=8388608"];

/** @param {string[]} words */
const cargo = (...words) => execFileSync("cargo", words, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

/** @returns {Buffer} */
function compileEngine() {
  const flags = `target.${TARGET}.rustflags=${JSON.stringify(RUST_FLAGS)}`;
  cargo("build", "--locked", "--package=mipsc-web", "--profile=web", `--target=${TARGET}`, `--config=${flags}`);
  const { target_directory } = JSON.parse(cargo("metadata", "--no-deps", "--format-version=1"));
  return readFileSync(join(target_directory, TARGET, "web/mipsc_web.wasm"));
}

/**
 * @param {string} entry
 * @param {import("esbuild").BuildOptions} options
 */
async function bundle(entry, options = {}) {
  const common = { bundle: true, minify: true, target: "es2023", write: false, metafile: true };
  const { outputFiles, metafile } = await build({ entryPoints: [entry], ...common, ...options });
  return { text: outputFiles?.[0].text ?? "", inputs: Object.keys(metafile?.inputs ?? {}) };
}

/**
 * The terms of the other people's code that the file holds.
 * @param {string[]} inputs
 */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((input) => input.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const packages = [...folders].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name)) ?? "LICENSE";
    return `${folder.replace("node_modules/", "")}\n\n${readFileSync(join(folder, file), "utf8")}`;
  });
  const listing = ["--package=mipsc-web", "--edges=normal,no-proc-macro", "--prefix=none", "--format={l}: {p}"];
  const crates = cargo("tree", ...listing, `--target=${TARGET}`).replace(/ \(.*\)$/gm, "");
  const own = readFileSync("../../LICENSE-MIT", "utf8");
  return [own, [...new Set(crates.split("\n"))].sort().join("\n"), ...packages].join("\n\n").replaceAll("--", "- -");
}

process.chdir(import.meta.dirname);
const engine = compileEngine();
const worker = await bundle("src/engine/worker.ts");
const define = {
  ENGINE: JSON.stringify(gzipSync(engine, { level: 9 }).toString("base64")),
  WORKER: JSON.stringify(worker.text),
};
const script = await bundle("src/main.tsx", { define, loader: { ".s": "text" } });
const style = await bundle("src/style/index.css");
const hash = createHash("sha256").update(script.text).digest("base64");
/** @type {Record<string, string>} */
const parts = { hash, style: style.text, script: script.text, licences: licences(script.inputs) };
const page = readFileSync("src/index.html", "utf8").replace(/\/\*(\w+)\*\//g, (_, name) => parts[name]);

mkdirSync("dist/parts", { recursive: true });
writeFileSync("dist/mipsc.html", page);
// The conformance cases run these two without a browser.
writeFileSync("dist/parts/engine.wasm", engine);
writeFileSync("dist/parts/instance.js", (await bundle("src/engine/instance.ts", { format: "esm" })).text);
console.log(`dist/mipsc.html: ${(Buffer.byteLength(page) / 1e6).toFixed(2)} MB`);
