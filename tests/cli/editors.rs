//! `lsp` and `dap`, as an editor drives them.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Folder;

struct Client {
    child: Child,
    messages: Receiver<Value>,
    /// What the server has sent that no one has waited for yet.
    passed: Vec<Value>,
    next_id: u64,
}

impl Client {
    fn start(folder: &Folder, server: &str) -> Client {
        let mut child =
            folder.mipsc_command().arg(server).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || -> Option<()> {
            loop {
                let headers: Vec<String> =
                    (&mut output).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let length = headers.first()?.strip_prefix("Content-Length: ")?.parse().ok()?;
                sender.send(serde_json::from_reader((&mut output).take(length)).ok()?).ok()?;
            }
        });
        Client { child, messages, passed: Vec::new(), next_id: 0 }
    }

    fn send(&mut self, message: Value) {
        let text = message.to_string();
        write!(self.child.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    #[track_caller]
    fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.passed.iter().position(&is_wanted) {
                return self.passed.remove(position);
            }
            let message = self.messages.recv_timeout(Duration::from_secs(60));
            self.passed.push(message.unwrap_or_else(|_| panic!("nothing suits in {:#?}", self.passed)));
        }
    }

    fn lsp(&mut self, method: &str, params: Value) -> Value {
        self.next_id += 1;
        let id = self.next_id;
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        self.wait(|message| message["id"] == id)
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    #[track_caller]
    fn dap(&mut self, command: &str, arguments: Value) -> Value {
        self.next_id += 1;
        let id = self.next_id;
        self.send(json!({"seq": id, "type": "request", "command": command, "arguments": arguments}));
        let response = self.wait(|message| message["request_seq"] == id);
        assert_eq!(response["success"], true, "{response}");
        response["body"].clone()
    }

    fn event(&mut self, name: &str) -> Value {
        self.wait(|message| message["event"] == name)["body"].clone()
    }

    /// Why and on which line the program pauses after a request.
    fn pause_after(&mut self, command: &str) -> Value {
        self.dap(command, json!({"threadId": 1}));
        json!([
            self.event("stopped")["reason"],
            self.dap("stackTrace", json!({"threadId": 1}))["stackFrames"][0]["line"]
        ])
    }

    fn value(&mut self, expression: &str) -> Value {
        self.dap("evaluate", json!({"expression": expression, "context": "watch"}))["result"].clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
#[cfg(unix)]
fn the_language_server_works_on_a_broken_file_of_a_project() {
    let folder = Folder::with("")
        .and("my lib.s", ".globl add\nadd: jr $ra\n")
        .and("mipsc.toml", "files = ['p.s', 'my lib.s']\r\n");
    let (uri, mut client) = (format!("file://{}", folder.path("p.s").display()), Client::start(&folder, "lsp"));
    client.lsp("initialize", json!({"capabilities": {}}));
    client.notify("initialized", json!({}));
    let text =
        ".data\ns: .asciiz \"😀\" ; t: .word nowhere\n.text\nmain: jal add\nadd $t0, $t0, 99999\nli $v0, 10\nsyscall\n";
    client.notify("textDocument/didOpen", json!({"textDocument": {"uri": uri, "text": text}}));
    let published =
        |client: &mut Client| client.wait(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].clone();
    assert_eq!(published(&mut client)[0]["range"]["start"], json!({"line": 1, "character": 27}));

    let ask = |client: &mut Client, method: &str, line: u32, character: u32| {
        let position = json!({"line": line, "character": character});
        client.lsp(
            &format!("textDocument/{method}"),
            json!({"textDocument": {"uri": uri}, "position": position, "newName": "sum"}),
        )["result"]
            .clone()
    };
    assert!(ask(&mut client, "definition", 3, 11)["uri"].as_str().unwrap().ends_with("/my%20lib.s"));
    // The instruction `add` is not a mention of the label.
    assert_eq!(ask(&mut client, "references", 3, 11).as_array().unwrap().len(), 3);
    assert_eq!(ask(&mut client, "rename", 3, 11)["changes"][&uri].as_array().unwrap().len(), 1);
    assert_eq!(ask(&mut client, "documentSymbol", 0, 0)[2]["name"], "main");
    assert!(ask(&mut client, "hover", 6, 2).to_string().contains("Service 10: Exit"));
    assert!(ask(&mut client, "completion", 4, 2).to_string().contains("\"addiu\""));
    assert!(ask(&mut client, "completion", 4, 6).to_string().contains("\"$t9\""));

    let mended = text.replace("nowhere", "1").replace("li $v0", "move $zero, $t0\nli $v0");
    client
        .notify("textDocument/didChange", json!({"textDocument": {"uri": uri}, "contentChanges": [{"text": mended}]}));
    assert_eq!(published(&mut client)[0]["code"], "write-to-zero");
    assert!(ask(&mut client, "hover", 4, 1).to_string().contains("lui $at"));
}

#[test]
fn the_debug_adapter_runs_forwards_and_backwards() {
    let source = ".data\nlist: .word 0, 0\n.text\nmain: li $v0, 5\nsyscall\nagain: jal put\naddi $s0, $s0, 4\nblt $s0, 8, again\n\
                  spin: beqz $s1, spin\nlw $t0, 2\n\nput: sw $v0, list($s0)\njr $ra\n";
    let folder = Folder::with(source);
    let mut client = Client::start(&folder, "dap");
    assert_eq!(client.dap("initialize", json!({"adapterID": "mipsc"}))["supportsStepBack"], true);
    client.dap("launch", json!({"program": "p.s"}));
    client.event("initialized");
    let set = client.dap(
        "setBreakpoints",
        json!({"source": {"path": "p.s"}, "breakpoints": [{"line": 11, "condition": "$s0 == 4"}]}),
    );
    assert_eq!(set["breakpoints"][0]["line"], 12);
    client.dap("configurationDone", json!({}));
    client.dap("evaluate", json!({"expression": "258", "context": "repl"}));
    assert_eq!(client.event("stopped")["reason"], "breakpoint");
    assert_eq!(client.dap("stackTrace", json!({}))["stackFrames"][1]["line"], 6);
    let list = client.dap("variables", json!({"variablesReference": 3}))["variables"][0].clone();
    assert_eq!(list["value"], "{258, 0}");
    assert_eq!(
        client.dap("readMemory", json!({"memoryReference": list["memoryReference"], "count": 3}))["data"],
        "AgEA"
    );
    assert_eq!(client.pause_after("stepOut"), json!(["step", 7]));
    assert_eq!(client.pause_after("stepBack"), json!(["step", 13]));

    let data =
        client.dap("dataBreakpointInfo", json!({"variablesReference": list["variablesReference"], "name": "[0]"}));
    client.dap("setBreakpoints", json!({"source": {"path": "p.s"}, "breakpoints": []}));
    client.dap("setDataBreakpoints", json!({"breakpoints": [{"dataId": data["dataId"]}]}));
    assert_eq!(client.pause_after("reverseContinue"), json!(["data breakpoint", 12]));
    assert_eq!(client.value("list"), "{0, 0}");
    client.dap("setDataBreakpoints", json!({"breakpoints": []}));
    client.dap("continue", json!({}));
    assert_eq!(client.pause_after("pause")[0], "pause");

    client.dap("setVariable", json!({"variablesReference": 1, "name": "$s1", "value": "1"}));
    assert_eq!(client.pause_after("continue"), json!(["exception", 10]));
    client.dap("continue", json!({}));
    assert_eq!(client.event("exited")["exitCode"], 70);
}

#[test]
#[cfg(unix)]
fn the_language_server_outlasts_odd_text_and_late_messages() {
    let folder = Folder::new();
    let mut client = Client::start(&folder, "lsp");
    let uri = format!("file:{}", folder.path("p.s").display());
    client.lsp("initialize", json!({"capabilities": {}}));
    let text = ".data\rs: .asciiz \"é\" t: .word 1 # HALF\r.text\r→ main: nop\r";
    let opening = json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": uri, "text": text}}});
    for message in [opening.to_string().replace("HALF", "\\ud83d"), "{".to_owned()] {
        write!(client.child.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{message}", message.len()).unwrap();
    }
    client.wait(|message| message["error"]["code"] == -32700);
    let symbols = client.lsp("textDocument/documentSymbol", json!({"textDocument": {"uri": uri}}))["result"].clone();
    assert_eq!([0, 1, 2].map(|position| symbols[position]["name"].clone()), ["s", "t", "main"]);
    assert_eq!(symbols[2]["range"]["start"], json!({"line": 3, "character": 2}));

    client.wait(|message| message["params"]["uri"] == uri);
    let change = |number: u32| {
        let changes = json!([{"text": format!("main: j nowhere{number}")}]);
        let text = json!({"method": "textDocument/didChange", "params": {"textDocument": {"uri": uri}, "contentChanges": changes}});
        format!("Content-Length: {}\r\n\r\n{text}", text.to_string().len())
    };
    client.child.stdin.as_mut().unwrap().write_all((1..=200).map(change).collect::<String>().as_bytes()).unwrap();
    client.wait(|message| message.to_string().contains("nowhere200"));
    assert!(client.passed.len() < 100, "each edit was checked");

    client.lsp("shutdown", Value::Null);
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
    assert_eq!(client.lsp("textDocument/hover", json!({}))["error"]["code"], -32600);
    client.notify("exit", Value::Null);
    assert!(client.child.wait().unwrap().success());
}

#[test]
fn the_adapter_answers_while_a_step_waits_for_input() {
    let print = |byte: u8| format!("li $a0, {byte}\nli $v0, 11\nsyscall\n");
    let source =
        format!("jal ask\nli $v0, 10\nsyscall\nask: {}li $v0, 5\nsyscall\n{}jr $ra\n", print(0xc3), print(0xa9));
    let folder = Folder::with(source);
    let mut client = Client::start(&folder, "dap");
    client.dap("initialize", json!({"adapterID": "mipsc"}));
    client.dap("launch", json!({"program": "p.s", "stopOnEntry": true}));
    client.dap("configurationDone", json!({}));
    client.event("stopped");
    client.dap("next", json!({"threadId": 1}));
    client.wait(|message| message["body"]["category"] == "console");
    client.dap("setBreakpoints", json!({"source": {"path": "p.s"}, "breakpoints": []}));
    client.send(json!({"seq": 99, "type": "request", "command": "nonsense"}));
    assert!(client.wait(|message| message["request_seq"] == 99)["body"]["error"]["format"].is_string());
    client.dap("evaluate", json!({"expression": "1", "context": "repl"}));
    client.event("stopped");
    assert_eq!(client.dap("stackTrace", json!({}))["stackFrames"][0]["line"], 2);
    assert_eq!(client.wait(|message| message["body"]["category"] == "stdout")["body"]["output"], "é");
}

#[test]
fn the_adapter_shows_frames_words_and_counts() {
    let source = ".data\nn: .word 0\n.text\nmain: jal f\nli $v0, 10\nsyscall\nf: addi $sp, $sp, -4\nsw $ra, ($sp)\nli $t0, 3\n\
                  again: lw $t1, n\nadd $t1, $t1, $t0\nsw $t1, n\naddi $t0, $t0, -1\nbnez $t0, again\njr $ra\n";
    let folder = Folder::with(source);
    let mut client = Client::start(&folder, "dap");
    assert_eq!(client.dap("initialize", json!({}))["supportsDisassembleRequest"], true);
    client.dap("launch", json!({"program": folder.path("p.s"), "dialect": "mars"}));
    client.dap(
        "setDataBreakpoints",
        json!({"breakpoints": [{"dataId": "n", "accessType": "read", "condition": "$t0 == 2"}]}),
    );
    assert_eq!(client.pause_after("configurationDone"), json!(["data breakpoint", 11]));
    assert_eq!(client.pause_after("stepIn"), json!(["step", 12]));
    client.wait(|message| message["body"]["output"] == "$t1 = 5 (was 3)\n");

    let scope = client.dap("scopes", json!({"frameId": 0}))["scopes"][3].clone();
    let slot =
        client.dap("variables", json!({"variablesReference": scope["variablesReference"]}))["variables"][0].clone();
    assert_eq!([&slot["name"], &slot["pointsTo"]], ["0($sp) saved $ra", "main+4"]);
    let asked = json!({"memoryReference": "0x00400000", "instructionOffset": -1, "instructionCount": 3});
    let words = client.dap("disassemble", asked)["instructions"].clone();
    assert_eq!(
        [&words[0]["presentationHint"], &words[1]["symbol"], &words[2]["instructionBytes"]],
        ["invalid", "main", "2402000a"]
    );

    // The models begin late, and follow the run past an edit and back again.
    client.dap("setExpression", json!({"expression": "$t0", "value": "1"}));
    client.dap("mipsc/setModels", json!({"counts": true, "caches": ["blocks=2"]}));
    let measured = |client: &mut Client| {
        let found = client.dap("mipsc/measurements", json!({}));
        let line =
            found["lines"].as_array().unwrap().iter().find(|line| line["line"] == 11).cloned().unwrap_or_default();
        json!([line["instructions"], found["caches"][0]["hits"], found["caches"][0]["misses"]])
    };
    assert_eq!(measured(&mut client), json!([2, 2, 2]));
    client.dap("continue", json!({}));
    client.event("exited");
    assert_eq!(measured(&mut client), json!([2, 3, 2]));
    for reason in ["data breakpoint", "data breakpoint", "pause"] {
        client.dap("mipsc/backToWrite", json!({"expression": "n"}));
        assert_eq!(client.event("stopped")["reason"], reason);
    }
    assert_eq!(measured(&mut client), json!([1, 0, 2]));
    assert_eq!(client.value("n"), "0");
}
