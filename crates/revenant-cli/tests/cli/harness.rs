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
    start_under(&[], args)
}

/// The same, as the argument of a command that becomes it.
pub(crate) fn start_under(wrapper: &[&str], args: &[&str]) -> Process {
    let words = [wrapper, &[env!("CARGO_BIN_EXE_revenant")], args].concat();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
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

/// Bots that rejoin, once they are all playing. Their time limit is like a server's.
pub(crate) fn rejoining_bots(url: &str, count: usize, options: &[&str]) -> Process {
    let count = count.to_string();
    let command = ["bot", url, "--rejoin", "--count", &count, "--seconds", "90", "--json"];
    let mut bots = start(&[&command, options].concat());
    bots.line_with(&format!("{count} of {count} bots are playing"));
    bots
}

/// The path of a file in a test's folder.
pub(crate) fn file_in(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).display().to_string()
}

impl Process {
    /// Waits until this many bots have come back, and then lets them play a moment.
    #[track_caller]
    pub(crate) fn await_return(&mut self, bots: usize) {
        for _ in 0..bots {
            self.line_with("is back in its seat");
        }
        std::thread::sleep(std::time::Duration::from_millis(500));
    }

    /// The next line of standard error.
    #[track_caller]
    pub(crate) fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.stderr.read_line(&mut line).unwrap() > 0, "the process has ended");
        line.trim_end().to_owned()
    }

    #[track_caller]
    pub(crate) fn line_with(&mut self, text: &str) -> String {
        let mut passed = String::new();
        loop {
            let start = passed.len();
            let has_more = self.stderr.read_line(&mut passed).unwrap() > 0;
            assert!(has_more, "the process has ended without saying {text:?}:\n{passed}");
            if passed[start..].contains(text) {
                return passed[start..].trim_end().to_owned();
            }
        }
    }

    /// Sends what Ctrl-C does.
    #[cfg(unix)]
    pub(crate) fn interrupt(self) -> Ended {
        self.signal("INT");
        self.wait()
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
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
