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
    /// Where each name is in the header, and how many cells that has.
    columns: [usize; N],
    width: usize,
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
    column: usize,
    name: &'static str,
}

impl<const N: usize> Sheet<N> {
    pub(super) fn open(bytes: &[u8], names: [&'static str; N]) -> Result<Self> {
        let text = decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.split_inclusive('\n').take(PREAMBLE_LINES_MAX + 1).enumerate();
        let candidates = lines.flat_map(|(above, line)| {
            SEPARATORS.map(|separator| {
                let record = records(line, separator).flatten().next().unwrap_or_default();
                (above, separator, record.iter().map(column_name).collect::<Vec<_>>())
            })
        });
        let missing = |header: &[String]| -> Vec<&str> {
            names.into_iter().filter(|name| !header.iter().any(|cell| cell == name)).collect()
        };
        let best = candidates.min_by_key(|(.., header)| missing(header).len());
        let Some((above, separator, header)) = best.filter(|(.., h)| missing(h).len() + 2 <= N)
        else {
            bail!("line 1, column 1: no header was found; it must name {}", names.join(","));
        };

        let (header_line, missing) = (above + 1, missing(&header));
        ensure!(
            missing.is_empty(),
            "line {header_line}, column {}: the header lacks {}",
            header.len() + 1,
            missing.join(", ")
        );
        let columns = names.map(|name| header.iter().position(|cell| cell == name).unwrap_or(0));
        for (column, name) in header.iter().enumerate() {
            ensure!(
                columns.contains(&column) || !names.contains(&name.as_str()),
                "line {header_line}, column {}: the header names {name} twice",
                column + 1
            );
        }
        let text = text.split_inclusive('\n').skip(above).collect();
        Ok(Self { text, header_line, separator, names, columns, width: header.len() })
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
            Cell {
                text: clean(self.record.get(column).unwrap_or("")),
                line: self.line,
                column,
                name,
            }
        })
    }

    fn is_filler(&self) -> bool {
        let is_comment = self.record.get(0).is_some_and(|first| clean(first).starts_with('#'));
        self.record.iter().all(|text| clean(text).is_empty())
            || (is_comment && (self.sheet.columns.contains(&0) || self.record.len() < N))
            || self.cells().iter().all(|cell| column_name(cell.text) == cell.name)
    }

    /// A row that is wider than the header has its values under the wrong names.
    fn checked(self) -> Result<Self> {
        let mut surplus = self.record.iter().enumerate().skip(self.sheet.width);
        match surplus.find(|(_, text)| !clean(text).is_empty()) {
            None => Ok(self),
            Some((column, _)) => bail!(
                "line {}, column {}: the row has more cells than the header's {}; \
                 with decimal commas, separate cells with semicolons",
                self.line,
                column + 1,
                self.sheet.width
            ),
        }
    }
}

impl Cell<'_> {
    pub(super) fn is_blank(&self) -> bool {
        BLANKS.iter().any(|blank| self.text.eq_ignore_ascii_case(blank))
    }

    pub(super) fn fault(&self, cause: impl Display) -> Error {
        anyhow!("line {}, column {} ({}): {cause}", self.line, self.column + 1, self.name)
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

/// UTF-8, or what a byte-order mark says. Other encodings differ only in titles and notes.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let is_packed = matches!(bytes, [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, ..] | [0x1F, 0x8B, ..]);
    ensure!(
        !is_packed,
        "line 1, column 1: this is a workbook or an archive; save the table as CSV"
    );
    Ok(encoding_rs::UTF_8.decode(bytes).0)
}
