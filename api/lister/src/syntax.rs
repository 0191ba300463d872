//! Reads the lines that `public_api` prints.

use std::collections::BTreeSet;

/// The words that can stand between `pub` and an item's path.
const KEYWORDS: [&str; 14] = [
    "async", "const", "enum", "fn", "macro", "mod", "mut", "proc", "static", "struct", "trait",
    "type", "unsafe", "use",
];

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | ':')
}

pub fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// Splits off the path that `text` starts with.
fn split_path(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_in_path(c)).unwrap_or(text.len()))
}

/// Splits `text` at each `separator` that is outside all brackets.
fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        if depth == 0 && at >= start && text[at..].starts_with(separator) {
            parts.push(&text[start..at]);
            start = at + separator.len();
        }
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Splits `<A, B> rest` into the list in its brackets and the rest.
fn split_generics(text: &str) -> (Vec<&str>, &str) {
    let Some(inner) = text.strip_prefix('<') else { return (Vec::new(), text) };
    let list = split_outside_brackets(inner, ">")[0];
    (split_outside_brackets(list, ", "), &inner[list.len() + 1..])
}

/// The public modules of the crate that is listed, its root included.
pub struct Modules<'a>(BTreeSet<&'a str>);

impl<'a> Modules<'a> {
    pub fn of(lines: &'a [String]) -> Self {
        Self(lines.iter().filter_map(|line| line.strip_prefix("pub mod ")).collect())
    }

    /// The path of the item that a line declares directly in a module, if it does.
    pub fn item<'l>(&self, line: &'l str) -> Option<&'l str> {
        let (_, mut rest) = line.split_once("pub ")?;
        while let Some((word, after)) = rest.split_once(' ')
            && KEYWORDS.contains(&word)
        {
            rest = after;
        }
        let (path, after) = split_path(rest);
        let path = path.trim_end_matches(':');
        let is_member = split_generics(after).1.starts_with("::");
        let parent = path.rsplit_once("::").map_or(path, |(parent, _)| parent);
        (self.0.contains(parent) && !is_member).then_some(path)
    }

    /// Takes the project's private modules out of every path in a line.
    pub fn hide_private(&self, line: &str) -> String {
        let mut shown = String::new();
        for piece in line.split_inclusive(|c| !is_in_path(c)) {
            let path = piece.trim_end_matches(|c| !is_in_path(c));
            shown += &self.public_path(path);
            shown += &piece[path.len()..];
        }
        shown
    }

    /// rustdoc names another crate's item by where it is defined, and does not say which of those
    /// modules are public, so all are left out. An item of this crate that no user can name gets
    /// `_` for its modules.
    fn public_path(&self, path: &str) -> String {
        let segments: Vec<&str> = path.split("::").collect();
        let is_type = |segment: &&str| segment.starts_with(char::is_uppercase);
        let name_at = segments.iter().position(is_type).unwrap_or(segments.len() - 1);
        let (modules, name) = segments.split_at(name_at);
        match modules {
            [root, _, ..]
                if root.starts_with("revenant") && !self.0.contains(&*modules.join("::")) =>
            {
                let private = if self.0.contains(root) { "_::" } else { "" };
                format!("{root}::{private}{}", name.join("::"))
            }
            _ => path.to_owned(),
        }
    }
}

/// The first line of an `impl` block.
pub struct Impl<'a> {
    parameters: Vec<&'a str>,
    /// With a `!` first if the type lacks it.
    pub trait_path: Option<&'a str>,
    target: &'a str,
    where_clause: Option<&'a str>,
}

impl<'a> Impl<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (parameters, rest) =
            split_generics(line.trim_start_matches("unsafe ").strip_prefix("impl")?);
        let clauses = split_outside_brackets(rest.trim_start(), " where ");
        let (trait_path, target) = match split_outside_brackets(clauses[0], " for ")[..] {
            [trait_path, target] => (Some(trait_path), target),
            _ => (None, clauses[0]),
        };
        Some(Self { parameters, trait_path, target, where_clause: clauses.get(1).copied() })
    }

    /// Whether it is for the type `name` with any arguments, as far as its bounds allow. Only the
    /// name counts, since a type may have several paths.
    pub fn covers(&self, name: &str) -> bool {
        let (path, generics) = split_path(self.target);
        let (arguments, rest) = split_generics(generics);
        if last_segment(path) != name || !rest.is_empty() {
            return false;
        }
        let names = self.parameters.iter().filter_map(|parameter| parameter.split(':').next());
        let names: Vec<&str> = names.map(|name| name.trim_start_matches("const ")).collect();
        arguments.iter().all(|argument| *argument == "'_" || names.contains(argument))
    }

    /// What it asks of its parameters.
    pub fn bounds(&self) -> Vec<&'a str> {
        let is_bound =
            |parameter: &&str| parameter.contains(':') && !parameter.starts_with("const ");
        self.parameters.iter().copied().filter(is_bound).chain(self.where_clause).collect()
    }
}
