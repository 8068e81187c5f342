//! Clients of `skc mcp` and `skc serve`, each with a server process of its own.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::harness::{Memory, binary, succeeded};

struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    fn start(memory: &Memory, folder: &str, arguments: &[&str]) -> Self {
        let mut command = memory.command(binary());
        command.args(arguments).current_dir(memory.outside(folder)).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn next_line(&mut self) -> String {
        self.output.by_ref().lines().next().unwrap().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

pub struct Mcp(Process);

impl Mcp {
    /// `folder` is the server's working folder, beside the store.
    pub fn start(memory: &Memory, folder: &str, options: &[&str]) -> Self {
        Self(Process::start(memory, folder, &[&["mcp"], options].concat()))
    }

    /// The last block of text of the result, or the message of the protocol's error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let client = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({"name": tool, "arguments": arguments, "_meta": client});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        writeln!(self.0.child.stdin.as_mut().unwrap(), "{request}").unwrap();
        let reply: Value = serde_json::from_str(&self.0.next_line()).unwrap();
        let last_block = reply["result"]["content"].as_array().and_then(|blocks| blocks.last());
        last_block.map_or(&reply["error"]["message"], |block| &block["text"]).as_str().unwrap().to_owned()
    }
}

pub struct Http<'a> {
    memory: &'a Memory,
    address: String,
    _server: Process,
}

impl<'a> Http<'a> {
    /// The store must have a token already.
    pub fn start(memory: &'a Memory) -> Self {
        let mut server = Process::start(memory, "", &["serve", "--listen", "127.0.0.1:0"]);
        Self { memory, address: server.next_line().rsplit(' ').next().unwrap().to_owned(), _server: server }
    }

    /// The status and the body. `more` are arguments of curl.
    pub fn curl(&self, token: &str, path: &str, more: &[&str]) -> (String, String) {
        let mut curl = self.memory.command("curl");
        curl.args([
            "-s",
            "--noproxy",
            "*",
            "-w",
            "%{http_code}",
            "-H",
            &format!("Authorization: Bearer {}", token.trim()),
        ]);
        let mut body = succeeded(curl.args(more).arg(format!("{}/v1/{path}", self.address)).output().unwrap());
        (body.split_off(body.len() - 3), body)
    }
}
