// @ts-check
// Starts mipsc's two servers. All the work is done there.

const { spawnSync } = require("node:child_process");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @returns {string} */
function command() {
  return vscode.workspace.getConfiguration("mipsc").get("path", "mipsc");
}

/**
 * With no launch.json, F5 gives an empty configuration, which then means the file in the editor. VS Code starts the
 * adapter in no particular folder, so a configuration that names none gets its workspace's, or else the file's.
 * @param {vscode.WorkspaceFolder | undefined} folder
 * @param {vscode.DebugConfiguration} configuration
 * @returns {vscode.DebugConfiguration}
 */
function resolveDebugConfiguration(folder, configuration) {
  if (configuration.request) {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: VS Code fills this in itself.
    return { cwd: folder?.uri.fsPath ?? "${fileDirname}", ...configuration };
  }
  // biome-ignore lint/suspicious/noTemplateCurlyInString: VS Code fills these in itself.
  const file = { program: "${file}", cwd: "${fileDirname}", internalConsoleOptions: "openOnSessionStart" };
  return { ...configuration, ...file, type: "mipsc", request: "launch", name: "Debug this file" };
}

/**
 * VS Code says nothing when it cannot start an adapter, so this looks first.
 * @returns {vscode.DebugAdapterExecutable}
 */
function createDebugAdapterDescriptor() {
  if (spawnSync(command(), ["--version"]).error) {
    throw new Error(`Cannot run "${command()}". Put mipsc on the PATH, or give its place in the setting mipsc.path.`);
  }
  return new vscode.DebugAdapterExecutable(command(), ["dap"]);
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {void}
 */
function activate(context) {
  const server = { command: command(), args: ["lsp"] };
  // Other documents, such as the old side of a diff, would be taken for second copies of their files.
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "mips" }));
  const client = new LanguageClient("mipsc", server, { documentSelector });
  context.subscriptions.push(
    client,
    vscode.debug.registerDebugConfigurationProvider("mipsc", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("mipsc", { createDebugAdapterDescriptor }),
  );
  client.start();
}

module.exports = { activate };
