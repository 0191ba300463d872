//! The repository's Markdown files, and what shows that the Rust in each compiles.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Proof {
    CompiledHere,
    /// Each block is a piece of a file that is compiled.
    Quoted,
    /// The page is a documentation test of this crate under `integrations/`.
    DoctestOf(&'static str),
}

pub(crate) struct Page {
    /// From the repository's root.
    pub(crate) path: String,
    text: String,
}

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Page {
    pub(crate) fn read(path: &str) -> Self {
        let text =
            fs::read_to_string(root().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
        Self { path: path.to_owned(), text }
    }

    pub(crate) fn of_manual() -> Vec<Self> {
        let mut paths: Vec<String> = vec!["README.md".into()];
        for folder in ["docs", "docs/internals"] {
            for entry in fs::read_dir(root().join(folder)).unwrap() {
                paths.push(format!("{folder}/{}", entry.unwrap().file_name().display()));
            }
        }
        paths.sort();
        paths.iter().filter(|path| path.ends_with(".md")).map(|path| Self::read(path)).collect()
    }

    pub(crate) fn proof(&self) -> Proof {
        match self.path.as_str() {
            "README.md" | "docs/tutorial.md" => Proof::Quoted,
            "docs/agones.md" => Proof::DoctestOf("revenant-agones"),
            "docs/avian.md" => Proof::DoctestOf("revenant-avian"),
            "docs/bevy.md" => Proof::DoctestOf("revenant-bevy"),
            "docs/flecs.md" => Proof::DoctestOf("revenant-flecs"),
            "docs/iroh.md" => Proof::DoctestOf("revenant-iroh"),
            _ => Proof::CompiledHere,
        }
    }

    pub(crate) fn events(&self) -> Vec<Event<'_>> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES).collect()
    }

    /// The fenced blocks whose label starts with this.
    pub(crate) fn blocks(&self, label: &str) -> Vec<String> {
        let code = |events: &[Event<'_>]| match events {
            [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), Event::Text(code)]
                if info.starts_with(label) =>
            {
                Some(code.to_string())
            }
            _ => None,
        };
        self.events().windows(2).filter_map(code).collect()
    }
}
