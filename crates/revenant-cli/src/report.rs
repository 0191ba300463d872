//! What a command found, as a table or as JSON.

use std::{io, process::ExitCode};

use anyhow::Context;
use serde_json::Value;

use crate::console::{self, say};

/// `value` with this many decimals.
pub(crate) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale
}

#[derive(Default)]
#[must_use]
pub(crate) struct Report {
    rows: Vec<Row>,
    failure: Option<String>,
}

struct Row {
    key: &'static str,
    label: &'static str,
    value: Value,
}

impl Report {
    /// Adds a figure, with its JSON key and its label in the table.
    pub(crate) fn row(
        mut self,
        key: &'static str,
        label: &'static str,
        value: impl Into<Value>,
    ) -> Self {
        self.rows.push(Row { key, label, value: value.into() });
        self
    }

    /// Says why the command's check failed, if it did.
    pub(crate) fn failure(self, failure: Option<String>) -> Self {
        Self { failure, ..self }
    }

    pub(crate) fn print(self, json: bool) -> anyhow::Result<ExitCode> {
        let text = if json { self.json() } else { self.table() };
        match console::print(text) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written.context("cannot write the report")?,
        }
        let Some(failure) = self.failure else { return Ok(ExitCode::SUCCESS) };
        say(format_args!("failed: {failure}"));
        Ok(ExitCode::FAILURE)
    }

    fn json(&self) -> String {
        Value::from_iter(self.rows.iter().map(|row| (row.key, row.value.clone()))).to_string()
    }

    fn table(&self) -> String {
        let mut cells: Vec<(String, String)> = Vec::new();
        for Row { label, value, .. } in &self.rows {
            match value {
                Value::Object(parts) => {
                    cells.push((label.to_string(), String::new()));
                    cells.extend(parts.iter().map(|(key, part)| (format!("  {key}"), cell(part))));
                }
                _ => cells.push((label.to_string(), cell(value))),
            }
        }
        let width = cells.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        let line = |(label, value): &(String, String)| {
            format!("{label:width$}  {value:>9}").trim_end().to_owned()
        };
        cells.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::Bool(holds) => if *holds { "yes" } else { "no" }.into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
