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
 * With no launch.json, F5 gives an empty configuration, which then means the file in the editor.
 * @param {vscode.WorkspaceFolder | undefined} _folder
 * @param {vscode.DebugConfiguration} configuration
 * @returns {vscode.DebugConfiguration}
 */
function resolveDebugConfiguration(_folder, configuration) {
  if (configuration.request) {
    return configuration;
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
  const client = new LanguageClient("mipsc", server, { documentSelector: [{ language: "mips" }] });
  context.subscriptions.push(
    client,
    vscode.debug.registerDebugConfigurationProvider("mipsc", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("mipsc", { createDebugAdapterDescriptor }),
  );
  client.start();
}

module.exports = { activate };
