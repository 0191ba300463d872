//! Imports go one way, in the order in which a parent module declares its children.
//!
//! A child may import only the children above it, so no cycle can form among them. A path through
//! the parent counts as an import of the child that the parent takes that name from. Tests count as
//! code, but comments do not, since documentation may link anywhere.
//!
//! rustfmt sorts neighbouring `mod` lines by name. A blank line between two keeps their order.

use std::{collections::BTreeMap, fs, path::Path};

/// The two ends of a match, which share only what is above them both.
const PEERS: [&str; 2] = ["authority", "owner"];
/// What a parent defines and its children may still name, to add methods to it.
const PUBLIC_FACES: [&str; 3] = ["World", "Authority", "Owner"];

/// A word, a `::` or a single other character of the code.
struct Token {
    text: String,
    line: usize,
}

/// Splits source into tokens, leaving out comments and literal text.
fn tokens(source: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut rest = source;
    let mut line = 1;
    while let Some(first) = rest.chars().next() {
        let skipped = comment_length(rest).or_else(|| literal_length(rest));
        let length = match skipped {
            Some(length) => length,
            None if rest.starts_with("::") => 2,
            None if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            None => first.len_utf8(),
        };
        let (text, after) = rest.split_at(length);
        if skipped.is_none() && !first.is_whitespace() {
            tokens.push(Token { text: text.to_owned(), line });
        }
        line += text.matches('\n').count();
        rest = after;
    }
    tokens
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the comment that `code` starts with, if it does.
fn comment_length(code: &str) -> Option<usize> {
    if code.starts_with("//") {
        return Some(code.find('\n').unwrap_or(code.len()));
    }
    if !code.starts_with("/*") {
        return None;
    }
    // Block comments nest.
    let mut at = 2;
    while !code[at..].starts_with("*/") {
        let rest = &code[at..];
        let nested = if rest.starts_with("/*") { comment_length(rest) } else { None };
        at += nested.or(rest.chars().next().map(char::len_utf8))?;
    }
    Some(at + 2)
}

/// The length of the string or character literal that `code` starts with, if it does.
fn literal_length(code: &str) -> Option<usize> {
    if let Some(raw) = code.strip_prefix('r').or_else(|| code.strip_prefix("br")) {
        let quoted = raw.trim_start_matches('#');
        let end = format!("\"{}", &raw[..raw.len() - quoted.len()]);
        let (_, after) = quoted.strip_prefix('"')?.split_once(&end)?;
        return Some(code.len() - after.len());
    }
    let quote = code.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let is_lifetime = !code.starts_with("'\\") && code.chars().nth(2) != Some('\'');
    if quote == '\'' && is_lifetime {
        return None;
    }
    let mut characters = code.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => _ = characters.next(),
            (at, character) if character == quote => return Some(at + 1),
            _ => {}
        }
    }
}

/// One leaf of a `use` tree, or one path in code.
struct Import {
    /// From the crate's root. Another crate's name looks like an item of the importing module.
    path: Vec<String>,
    /// The name that it gets in the file's own module, if a `use` there brings it in.
    name: Option<String>,
    line: usize,
}

/// What one file declares and imports.
#[derive(Default)]
struct Outline {
    children: Vec<String>,
    imports: Vec<Import>,
}

/// Reads a file's tokens into its outline.
struct Parser<'a> {
    crate_name: &'a str,
    tokens: &'a [Token],
    /// The module that the next token is in.
    module: Vec<String>,
    /// For each brace that is open, whether it began a module.
    braces: Vec<bool>,
    outline: Outline,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(ahead).map_or("", |token| &token.text)
    }

    fn skip(&mut self, count: usize) {
        self.tokens = &self.tokens[count..];
    }

    fn take(&mut self, text: &str) -> bool {
        let found = self.peek(0) == text;
        self.skip(usize::from(found));
        found
    }

    fn parse(mut self) -> Outline {
        while !self.tokens.is_empty() {
            match [0, 1, 2].map(|ahead| self.peek(ahead)) {
                // `pub(in crate::world)` imports nothing.
                ["pub", "(", "in"] => {
                    while !self.take(")") {
                        self.skip(1);
                    }
                }
                ["mod", name, ";"] if self.braces.is_empty() => {
                    self.outline.children.push(name.to_owned());
                    self.skip(3);
                }
                ["mod", name, "{"] => {
                    self.module.push(name.to_owned());
                    self.braces.push(true);
                    self.skip(3);
                }
                ["{", ..] => {
                    self.braces.push(false);
                    self.skip(1);
                }
                ["}", ..] => {
                    if self.braces.pop() == Some(true) {
                        self.module.pop();
                    }
                    self.skip(1);
                }
                ["use", next, _] if next != "<" => {
                    self.skip(1);
                    self.tree(Vec::new(), self.braces.is_empty());
                }
                ["crate" | "super" | "self", "::", _] => self.tree(Vec::new(), false),
                [first, "::", _] if first == self.crate_name => self.tree(Vec::new(), false),
                _ => self.skip(1),
            }
        }
        self.outline
    }

    /// Reads a path or a tree of paths that follows the segments `written`.
    fn tree(&mut self, mut written: Vec<&'a str>, binds: bool) {
        let line = self.tokens[0].line;
        self.take("::");
        loop {
            if self.take("{") {
                while !self.take("}") {
                    self.tree(written.clone(), binds);
                    self.take(",");
                }
                return;
            }
            written.push(self.peek(0));
            self.skip(1);
            if self.peek(1) == "<" || !self.take("::") {
                break;
            }
        }
        let path = self.path_from_root(&written);
        let mut name = path.last().cloned();
        if self.take("as") {
            name = Some(self.peek(0).to_owned());
            self.skip(1);
        }
        self.outline.imports.push(Import { path, name: name.filter(|_| binds), line });
    }

    fn path_from_root(&self, written: &[&str]) -> Vec<String> {
        let mut path = self.module.clone();
        for (place, &segment) in written.iter().enumerate() {
            match segment {
                "crate" => path.clear(),
                _ if place == 0 && segment == self.crate_name => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                _ => path.push(segment.to_owned()),
            }
        }
        path
    }
}

/// The module of a file under `src`: `a/b.rs` and `a/b/mod.rs` are both `a::b`.
fn module_of(file: &str) -> Vec<String> {
    let segments = file.trim_end_matches(".rs").split('/');
    segments.filter(|segment| !matches!(*segment, "mod" | "lib")).map(str::to_owned).collect()
}

/// The outline of each file of a crate, by its path under `src`.
struct Crate(BTreeMap<String, Outline>);

impl Crate {
    fn new(crate_name: &str, files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let mut outlines = BTreeMap::new();
        for (file, source) in files {
            let parser = Parser {
                crate_name,
                tokens: &tokens(source.as_ref()),
                module: module_of(file.as_ref()),
                braces: Vec::new(),
                outline: Outline::default(),
            };
            outlines.insert(file.as_ref().to_owned(), parser.parse());
        }
        Self(outlines)
    }

    /// Reads this crate, or one beside it in the workspace.
    fn read(package: &str) -> Self {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(package).join("src");
        let mut files = Vec::new();
        let mut waiting = vec![src.clone()];
        while let Some(path) = waiting.pop() {
            if path.is_dir() {
                waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let file = path.strip_prefix(&src).unwrap().to_str().unwrap().replace('\\', "/");
                files.push((file, fs::read_to_string(path).unwrap()));
            }
        }
        Self::new(&package.replace('-', "_"), &files)
    }

    fn outline(&self, module: &[String]) -> &Outline {
        let found = self.0.iter().find(|(file, _)| module_of(file) == module);
        found.unwrap_or_else(|| panic!("no file holds the module {module:?}")).1
    }

    /// Rewrites a path through `module` as the path that `module` imports that name by.
    fn follow(&self, module: &[String], path: &[String]) -> Option<Vec<String>> {
        let (name, rest) = path.strip_prefix(module)?.split_first()?;
        let outline = self.outline(module);
        if outline.children.contains(name) {
            return None;
        }
        let import = outline.imports.iter().find(|import| import.name.as_ref() == Some(name))?;
        Some([&import.path, rest].concat())
    }

    /// Why the child `importer` of `parent` may not import `path`, if it may not.
    fn fault(&self, parent: &[String], importer: &String, path: &[String]) -> Option<String> {
        // Among the root's children, every path must name the module that it imports.
        let mut path = path.to_vec();
        let mut is_handed_on = false;
        if !parent.is_empty() {
            path = self.follow(&[], &path).unwrap_or(path);
            if let Some(source) = self.follow(parent, &path) {
                path = source;
                is_handed_on = true;
            }
        }

        let Some(name) = path.strip_prefix(parent)?.first().filter(|name| *name != "*") else {
            return Some("which is all of its parent".to_owned());
        };
        let children = &self.outline(parent).children;
        let place_of = |name| children.iter().position(|child| child == name);
        let Some(place) = place_of(name) else {
            // What the parent hands on, and takes from no child, is another crate's.
            let is_face = !parent.is_empty() && PUBLIC_FACES.contains(&name.as_str());
            return (!is_handed_on && !is_face).then(|| "which belongs to its parent".to_owned());
        };
        let are_peers = [name, importer].iter().all(|end| PEERS.contains(&end.as_str()));
        if parent.is_empty() && are_peers && name != importer {
            return Some("but the two ends share no code".to_owned());
        }
        let is_below = Some(place) > place_of(importer);
        is_below.then(|| format!("but `{name}` is declared below `{importer}`"))
    }

    /// Each import that breaks the order among the children of the module in `folder`.
    fn faults(&self, folder: &str) -> Vec<String> {
        let parent: Vec<String> = folder.split_terminator('/').map(str::to_owned).collect();
        assert!(!self.outline(&parent).children.is_empty(), "{folder:?} declares no module");
        let mut faults = Vec::new();
        for (file, outline) in &self.0 {
            let module = module_of(file);
            let Some([importer, ..]) = module.strip_prefix(parent.as_slice()) else { continue };
            for Import { path, line, .. } in &outline.imports {
                if let Some(fault) = self.fault(&parent, importer, path) {
                    faults.push(format!("{file}:{line} imports `{}`, {fault}", path.join("::")));
                }
            }
        }
        faults
    }
}

#[track_caller]
fn assert_in_order(package: &str, folders: &[&str]) {
    let source = Crate::read(package);
    let faults: Vec<String> = folders.iter().flat_map(|folder| source.faults(folder)).collect();
    assert!(faults.is_empty(), "in {package}/src:\n{}", faults.join("\n"));
}

#[test]
fn a_module_imports_only_those_above_it() {
    assert_in_order("revenant", &[""]);
}

#[test]
fn a_part_of_the_world_imports_only_those_above_it() {
    let folders = [
        "world",
        "world/types",
        "world/storage",
        "world/query",
        "world/entities",
        "world/history",
        "world/packed",
    ];
    assert_in_order("revenant", &folders);
}

#[test]
fn a_part_of_the_wire_format_imports_only_those_above_it() {
    assert_in_order("revenant", &["wire", "wire/codec", "wire/messages"]);
}

#[test]
fn a_part_of_the_authority_imports_only_those_above_it() {
    let folders = [
        "authority",
        "authority/lives",
        "authority/interest",
        "authority/interest/grid",
        "authority/values",
        "authority/time",
        "authority/channel",
        "authority/sessions",
        "authority/succession",
        "standby",
        "keyframe",
        "evolution",
        "schema/evolution",
        "authority/send",
        "authority/send/echoes",
        "authority/send/stream",
    ];
    assert_in_order("revenant", &folders);
}

#[test]
fn a_part_of_the_owner_imports_only_those_above_it() {
    let folders = ["owner", "owner/connection", "owner/replica", "owner/prediction", "owner/view"];
    assert_in_order("revenant", &folders);
}

#[test]
fn a_part_of_the_native_transport_imports_only_those_above_it() {
    let folders = [
        "native",
        "native/tls",
        "native/websocket",
        "websocket",
        "native/congestion",
        "native/queues",
        "native/link",
        "native/network",
    ];
    assert_in_order("revenant-quic", &folders);
}

#[test]
fn a_part_of_the_inspector_imports_only_those_above_it() {
    assert_in_order("revenant-inspect", &["", "history", "answer", "server"]);
}

/// The faults among the parts of `world` in a small crate, where `middle/file.rs` holds `source`.
fn faults_with(source: &str) -> Vec<String> {
    let world = "mod above; pub(crate) mod middle; #[cfg(test)] mod below;
        use std::fmt;
        use self::below::Private;
        use crate::id::Entity;
        pub use above::Early;
        pub(crate) use below::{deep::Late, Other as Renamed};
        pub struct World;
        struct Shared;";
    let files = [
        ("lib.rs", "mod id; mod world; pub use world::{Early, Late};"),
        ("world/mod.rs", world),
        ("world/middle/file.rs", source),
    ];
    Crate::new("revenant", &files).faults("world")
}

#[test]
fn every_form_of_import_is_seen() {
    for source in [
        "use crate::world::below::Thing;",
        "use revenant::world::below;",
        "use super::super::below::*;",
        "use self::super::super::below::Thing as Name;",
        "use crate::{id::Entity, world::{above::{A, B}, below::{self}}};",
        "use {std::fmt, super::{super::below::Thing, sibling}};",
        "use super::super::Late;",
        "use super::super::Private;",
        "use crate::world::Renamed;",
        "use crate::Late;",
        "fn f() { use crate::world::Late; }",
        "fn f() { g(super::super::below::h::<u8>()) }",
        "fn f<'a>(_: &'a Vec<crate::world::Late<'a>>) {}",
        "fn f() { g::<crate::world::Late>(); }",
        "fn f() { g(\"//\", '\"', '\\'', r#\"\"\"#, crate::world::Late::new()) }",
        "macro_rules! m { () => { $crate::world::Late } }",
        "#[cfg(test)] mod tests { use super::super::super::below; }",
        "mod tests { fn f() { '{'; } } use super::super::below;",
    ] {
        let faults = faults_with(source);
        assert_eq!(faults.len(), 1, "{source}: {faults:?}");
        assert!(faults[0].ends_with("`below` is declared below `middle`"), "{source}: {faults:?}");
    }
}

#[test]
fn what_is_above_or_outside_or_no_import_is_allowed() {
    for source in [
        "use super::{sibling, super::{above::Thing, middle::Thing, Early}};",
        "use crate::{Early, id::Entity, world::World};",
        "use super::super::{Entity, fmt};",
        "use other::world::below;",
        "#[cfg(test)] mod tests { use super::{*, super::below}; }",
        "pub(in crate::world) fn f() -> impl Sized + use<> {}",
        "/// [`crate::world::Late`]\n// use super::super::below;",
        "/* /* nested */ use crate::world::below; */",
        "const TEXT: &str = \"\\\" crate::world::Late\";",
    ] {
        assert_eq!(faults_with(source), [""; 0], "{source}");
    }
}

#[test]
fn a_child_may_import_neither_what_its_parent_defines_nor_all_of_it() {
    let source = "use super::super::Shared;\nuse super::super::*;\nuse crate::world::{self};";
    let expected = [
        "world/middle/file.rs:1 imports `world::Shared`, which belongs to its parent",
        "world/middle/file.rs:2 imports `world::*`, which is all of its parent",
        "world/middle/file.rs:3 imports `world`, which is all of its parent",
    ];
    assert_eq!(faults_with(source), expected);
}

#[test]
fn a_cycle_is_found_in_any_order_of_declaration() {
    for order in ["abc", "acb", "bac", "bca", "cab", "cba"] {
        let parent: String = order.chars().map(|child| format!("mod {child};")).collect();
        let files = [
            ("lib.rs", "mod wire;"),
            ("wire/mod.rs", &format!("{parent} use c::C;")),
            ("wire/a.rs", "use super::b::B;"),
            ("wire/b/mod.rs", "use super::C;"),
            ("wire/c/inner.rs", "fn f() { crate::wire::a::g() }"),
        ];
        assert!(!Crate::new("revenant", &files).faults("wire").is_empty(), "{order}");
    }
}

#[test]
fn the_two_ends_import_neither_each_other_nor_through_the_root() {
    let files = [
        ("lib.rs", "mod id; mod authority; mod owner; mod host; pub use id::Entity;"),
        ("owner/mod.rs", "use crate::{Entity, authority::Grid, id::Frame, owner::View};"),
        ("host.rs", "use crate::{authority::Authority, owner::Owner};"),
    ];
    let expected = [
        "owner/mod.rs:1 imports `Entity`, which belongs to its parent",
        "owner/mod.rs:1 imports `authority::Grid`, but the two ends share no code",
    ];
    assert_eq!(Crate::new("revenant", &files).faults(""), expected);
}
