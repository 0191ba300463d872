//! Starting the binary and reading what it prints.

use std::{
    io::{BufRead, BufReader, Read},
    process::{Child, ChildStderr, Command, Stdio},
};

use serde_json::Value;

/// A running `revenant`. It is killed if a test fails and drops it.
pub(crate) struct Process {
    child: Child,
    stderr: BufReader<ChildStderr>,
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    /// What had not been read yet.
    pub(crate) stderr: String,
}

pub(crate) fn start(args: &[&str]) -> Process {
    let mut command = Command::new(env!("CARGO_BIN_EXE_revenant"));
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    Process { stderr: BufReader::new(child.stderr.take().unwrap()), child }
}

pub(crate) fn run(args: &[&str]) -> Ended {
    start(args).wait()
}

/// A server and its join URL. Its time limit only ends a test that would otherwise hang.
pub(crate) fn serve(options: &[&str]) -> (Process, String) {
    let command = ["serve", "--listen", "127.0.0.1:0", "--seconds", "120", "--json"];
    let mut server = start(&[&command, options].concat());
    let url = server.line();
    assert!(url.starts_with("https://127.0.0.1:") && url.contains("#sha256="), "{url}");
    (server, url)
}

impl Process {
    /// The next line of standard error.
    #[track_caller]
    pub(crate) fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.stderr.read_line(&mut line).unwrap() > 0, "the process has ended");
        line.trim_end().to_owned()
    }

    #[track_caller]
    pub(crate) fn line_with(&mut self, text: &str) -> String {
        std::iter::repeat_with(|| self.line()).find(|line| line.contains(text)).unwrap()
    }

    /// Sends what Ctrl-C does.
    #[cfg(unix)]
    pub(crate) fn interrupt(self) -> Ended {
        let script = format!("kill -INT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
        self.wait()
    }

    /// On Unix this is SIGKILL.
    pub(crate) fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    pub(crate) fn wait(mut self) -> Ended {
        let (mut stdout, mut stderr) = (String::new(), String::new());
        self.stderr.read_to_string(&mut stderr).unwrap();
        self.child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        Ended { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Ended {
    /// The one object on standard output, given this exit code.
    #[track_caller]
    pub(crate) fn json(&self, code: i32) -> Value {
        assert_eq!(self.code, Some(code), "{self:?}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, cause: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(2), ""), "{self:?}");
        assert!(self.stderr.contains(cause), "{:?} does not say {cause:?}", self.stderr);
    }
}

#[track_caller]
pub(crate) fn number(report: &Value, key: &str) -> f64 {
    report[key].as_f64().unwrap_or_else(|| panic!("{key} is no number in {report}"))
}
