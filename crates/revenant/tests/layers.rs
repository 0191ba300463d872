//! Imports go one way, in the order in which `lib.rs` declares the modules.

use std::{fs, path::Path};

/// The two ends of a match, which share only what is above them both.
const PEERS: [&str; 2] = ["authority", "owner"];

/// The first name of every path that starts at the crate's root, in a file `depth` modules deep.
/// Comments are left out, since documentation may link anywhere.
fn roots(source: &str, depth: usize) -> Vec<String> {
    let lines = source.lines().map(|line| line.split("//").next().unwrap());
    let code = lines.collect::<Vec<_>>().join(" ");
    let code = code.replace(&"super::".repeat(depth), "crate::").replace("revenant::", "crate::");
    let name = |path: &str| -> String {
        path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        let mut nesting = 0;
        names.push(name(path));
        for (at, c) in path.char_indices() {
            nesting += i32::from(c == '{') - i32::from(c == '}');
            match (nesting, c) {
                (..=0, _) => break,
                (1, '{' | ',') => names.push(name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Each file at or under `path` that imports what is not `allowed`, with that name.
fn strays(path: &Path, depth: usize, allowed: &[&str]) -> Vec<String> {
    if path.is_dir() {
        let paths = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        let deeper = |path: &Path| depth + usize::from(!path.ends_with("mod.rs"));
        return paths.flat_map(|path| strays(&path, deeper(&path), allowed)).collect();
    }
    let source = fs::read_to_string(path).unwrap();
    // A module of tests within the file is one deeper.
    let (code, tests) = source.split_once("mod tests {").unwrap_or((&source, ""));
    let names = roots(code, depth).into_iter().chain(roots(tests, depth + 1));
    let strays = names.filter(|name| !allowed.contains(&name.as_str()));
    strays.map(|name| format!("{} imports {name}", path.display())).collect()
}

#[test]
fn a_module_imports_only_those_above_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(src.join("lib.rs")).unwrap();
    let declarations = root.lines().map(|line| line.trim_start_matches("pub "));
    let order: Vec<_> =
        declarations.filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(PEERS.iter().all(|peer| order.contains(peer)), "{order:?}");

    let mut found = Vec::new();
    for (place, module) in order.iter().enumerate() {
        let mut allowed = order[..=place].to_vec();
        allowed
            .retain(|other| other == module || !PEERS.contains(module) || !PEERS.contains(other));
        let path = src.join(module);
        let path = if path.is_dir() { path } else { path.with_extension("rs") };
        found.extend(strays(&path, 1, &allowed));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn every_form_of_import_is_seen() {
    let source = "use crate::{a::{X, Y}, b, c::Z}; // crate::no
        use super::{near, W};
        fn f() { crate::d::g(super::super::e::H) }";
    assert_eq!(roots(source, 2), ["a", "b", "c", "d", "e"]);
}
