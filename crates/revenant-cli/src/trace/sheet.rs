//! A table with named columns, from CSV as people and spreadsheets save it.
//!
//! The header is found by its names, and tells the separator. Each cell knows its place in the file,
//! so that a fault can name it.

use std::{array, borrow::Cow, fmt::Display};

use anyhow::{Error, Result, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many lines of titles and notes may stand above the header.
const PREAMBLE_LINES_MAX: usize = 100;
/// How exports spell an empty cell.
const BLANKS: [&str; 9] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"];
const QUOTED_CHARS_MAX: usize = 40;

pub(super) struct Sheet<const N: usize> {
    /// The text from the header on.
    text: String,
    header_line: usize,
    separator: u8,
    names: [&'static str; N],
    /// Where each name is in the header, if it is there.
    columns: [Option<usize>; N],
    /// The header's cells, in lower case.
    header: Vec<String>,
}

pub(super) struct Row<'a, const N: usize> {
    sheet: &'a Sheet<N>,
    line: usize,
    record: StringRecord,
}

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub(super) text: &'a str,
    pub(super) line: usize,
    /// `None` if the table has no such column. The text is then empty.
    column: Option<usize>,
    name: &'static str,
}

impl<const N: usize> Sheet<N> {
    pub(super) fn open(bytes: &[u8], names: [&'static str; N]) -> Result<Self> {
        let text = decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.split_inclusive('\n').take(PREAMBLE_LINES_MAX + 1).enumerate();
        let candidates = lines.flat_map(|(above, line)| {
            let separators = SEPARATORS.into_iter().filter(|byte| line.as_bytes().contains(byte));
            separators.map(move |separator| {
                let record = records(line, separator).flatten().next().unwrap_or_default();
                (above, separator, record.iter().map(column_name).collect::<Vec<_>>())
            })
        });
        let lacking = |header: &[String]| {
            names.into_iter().filter(|name| columns_named(header, name).is_empty()).count()
        };
        let best = candidates.min_by_key(|(.., header)| lacking(header));
        let Some((above, separator, header)) = best.filter(|(.., h)| lacking(h) + 2 <= N) else {
            bail!("line 1, column 1: no header was found; the columns are {}", names.join(","));
        };

        let header_line = above + 1;
        let mut columns = [None; N];
        for (column, name) in columns.iter_mut().zip(names) {
            let found = columns_named(&header, name);
            if let Some(second) = found.get(1) {
                bail!("line {header_line}, column {}: the header names {name} twice", second + 1);
            }
            *column = found.first().copied();
        }
        let text = text.split_inclusive('\n').skip(above).collect();
        Ok(Self { text, header_line, separator, names, columns, header })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().zip(self.columns).any(|(own, column)| *own == name && column.is_some())
    }

    /// Fails unless the header has all of these names.
    pub(super) fn require(&self, names: &[&str]) -> Result<()> {
        let missing: Vec<&str> = names.iter().copied().filter(|name| !self.has(name)).collect();
        ensure!(
            missing.is_empty(),
            "line {}, column {}: the header lacks {}",
            self.header_line,
            self.header.len() + 1,
            missing.join(", ")
        );
        Ok(())
    }

    /// What the header has in brackets after each name, such as the `cm` of `x (cm)`.
    pub(super) fn header_units(&self) -> [Cell<'_>; N] {
        array::from_fn(|index| {
            let column = self.columns[index];
            let text = column.map_or("", |column| split_unit(&self.header[column]).1);
            Cell { text, line: self.header_line, column, name: self.names[index] }
        })
    }

    pub(super) fn is_comma_separated(&self) -> bool {
        self.separator == b','
    }

    /// A fault of the table as a whole.
    pub(super) fn fault(&self, cause: impl Display) -> Error {
        anyhow!("line {}, column 1: {cause}", self.header_line + 1)
    }

    /// The rows that hold data: not blank ones, comments or repeats of the header.
    pub(super) fn rows(&self) -> impl Iterator<Item = Result<Row<'_, N>>> {
        let (mut line, mut counted) = (self.header_line, 0);
        let rows = records(&self.text, self.separator).map(move |record| -> Result<_> {
            let record = record?;
            // A record's position lies before any empty lines above it.
            let bytes = self.text.as_bytes();
            let above = record.position().map_or(counted, |position| position.byte() as usize);
            let start = above + bytes[above..].iter().take_while(|&&byte| byte == b'\n').count();
            line += bytes[counted..start].iter().filter(|&&byte| byte == b'\n').count();
            counted = start;
            Ok(Row { sheet: self, line, record })
        });
        rows.filter(|row| !row.as_ref().is_ok_and(Row::is_filler)).map(|row| row?.checked())
    }
}

impl<const N: usize> Row<'_, N> {
    /// The cells, in the order of the names. Those that a short row lacks are empty.
    pub(super) fn cells(&self) -> [Cell<'_>; N] {
        array::from_fn(|index| {
            let (column, name) = (self.sheet.columns[index], self.sheet.names[index]);
            let text = column.and_then(|column| self.record.get(column)).map_or("", clean);
            Cell { text, line: self.line, column, name }
        })
    }

    fn is_filler(&self) -> bool {
        let is_comment = self.record.get(0).is_some_and(|first| clean(first).starts_with('#'));
        let is_short = self.record.len() < self.sheet.columns.iter().flatten().count();
        let repeats_header = |cell: &Cell<'_>| {
            cell.column.is_none_or(|column| column_name(cell.text) == self.sheet.header[column])
        };
        self.record.iter().all(|text| clean(text).is_empty())
            || (is_comment && (self.sheet.columns.contains(&Some(0)) || is_short))
            || self.cells().iter().all(repeats_header)
    }

    /// A row that is wider than the header has its values under the wrong names.
    fn checked(self) -> Result<Self> {
        let mut surplus = self.record.iter().enumerate().skip(self.sheet.header.len());
        match surplus.find(|(_, text)| !clean(text).is_empty()) {
            None => Ok(self),
            Some((column, _)) => bail!(
                "line {}, column {}: the row has more cells than the header's {}; \
                 with decimal commas, separate cells with semicolons",
                self.line,
                column + 1,
                self.sheet.header.len()
            ),
        }
    }
}

impl Cell<'_> {
    /// Whether the table has this cell's column.
    pub(super) fn exists(&self) -> bool {
        self.column.is_some()
    }

    pub(super) fn is_blank(&self) -> bool {
        BLANKS.iter().any(|blank| self.text.eq_ignore_ascii_case(blank))
    }

    pub(super) fn fault(&self, cause: impl Display) -> Error {
        let column = self.column.unwrap_or(0) + 1;
        anyhow!("line {}, column {column} ({}): {cause}", self.line, self.name)
    }

    pub(super) fn expected(&self, what: impl Display) -> Error {
        let start: String = self.text.chars().take(QUOTED_CHARS_MAX).collect();
        let found = if start.is_empty() { "nothing".into() } else { format!("{start:?}") };
        self.fault(format_args!("found {found}, expected {what}"))
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes()).into_records()
}

/// Without padding, invisible marks, or quotes that padding hid from the CSV reader.
fn clean(text: &str) -> &str {
    let text = text.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\u{200b}\x1a".contains(c));
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}

fn column_name(text: &str) -> String {
    clean(text).trim_start_matches(['#', ' ']).to_lowercase()
}

/// The name and the unit of a header's cell, such as `x (cm)` or `x [cm]`.
fn split_unit(cell: &str) -> (&str, &str) {
    let parts = cell.strip_suffix([')', ']']).and_then(|cell| cell.split_once(['(', '[']));
    parts.map_or((cell, ""), |(name, unit)| (name.trim(), unit.trim()))
}

/// The columns with exactly this name, or else those that add a unit to it.
fn columns_named(header: &[String], name: &str) -> Vec<usize> {
    let is_exact = header.iter().any(|cell| cell == name);
    let matches = |cell: &str| name == if is_exact { cell } else { split_unit(cell).0 };
    (0..header.len()).filter(|&column| matches(&header[column])).collect()
}

/// UTF-8, or what a byte-order mark says. Other encodings differ only in titles and notes.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let is_packed = matches!(bytes, [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, ..] | [0x1F, 0x8B, ..]);
    ensure!(
        !is_packed,
        "line 1, column 1: this is a workbook or an archive; save the table as CSV"
    );
    Ok(encoding_rs::UTF_8.decode(bytes).0)
}
