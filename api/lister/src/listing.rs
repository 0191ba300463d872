//! Condenses `public_api`'s lines to those whose change a user would notice.
//!
//! A type's standard traits share one line, with their bounds. An implementation of any other trait
//! keeps its first line and its associated types, since the trait fixes the rest. Nothing depends on
//! which private module or which `impl` block an item is written in.

use std::collections::{BTreeMap, BTreeSet};

use crate::syntax::{Impl, Modules, last_segment};

/// The traits that share a line.
const STANDARD: [&str; 13] = [
    "core::clone::Clone",
    "core::cmp::Eq",
    "core::cmp::Ord",
    "core::cmp::PartialEq",
    "core::cmp::PartialOrd",
    "core::default::Default",
    "core::error::Error",
    "core::fmt::Debug",
    "core::fmt::Display",
    "core::hash::Hash",
    "core::marker::Copy",
    "core::marker::Send",
    "core::marker::Sync",
];
/// Traits that no user names, or can.
const UNNAMED: [&str; 6] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "Unpin", "UnsafeUnpin", "UnwindSafe"];

/// An item of a module, with all that is listed under it.
#[derive(Default)]
struct Item<'a> {
    declaration: &'a str,
    path: &'a str,
    /// Its fields or variants, or what a trait declares.
    members: Vec<&'a str>,
    /// What its own `impl` blocks hold, by their first line.
    methods: BTreeMap<&'a str, BTreeSet<&'a str>>,
    standard_traits: BTreeSet<String>,
    /// The associated types of each other implementation, by its first line.
    implementations: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

/// Where in an item the next line belongs.
#[derive(Clone, Copy)]
enum Place<'a> {
    Members,
    Methods(&'a str),
    Implementation(&'a str),
    Nowhere,
}

impl<'a> Item<'a> {
    /// Notes the first line of an `impl` block, and returns where its contents belong.
    fn begin_block(&mut self, line: &'a str, block: &Impl<'_>) -> Place<'a> {
        let Some(trait_path) = block.trait_path else { return Place::Methods(line) };
        let positive = trait_path.trim_start_matches('!');
        if positive.starts_with("core::") && UNNAMED.contains(&last_segment(positive)) {
            return Place::Nowhere;
        }
        if !STANDARD.contains(&positive) || !block.covers(last_segment(self.path)) {
            self.implementations.entry(line).or_default();
            return Place::Implementation(line);
        }
        let mut text = trait_path.to_owned();
        if !block.bounds().is_empty() {
            text += &format!(" (if {})", block.bounds().join(", "));
        }
        for path in STANDARD {
            text = text.replace(path, last_segment(path));
        }
        self.standard_traits.insert(text);
        Place::Nowhere
    }

    fn add(&mut self, place: Place<'a>, line: &'a str) {
        match place {
            Place::Members => self.members.push(line),
            Place::Methods(block) => {
                self.methods.entry(block).or_default().insert(line);
            }
            Place::Implementation(block) if line.starts_with("pub type ") => {
                self.implementations.entry(block).or_default().insert(line);
            }
            Place::Implementation(_) | Place::Nowhere => {}
        }
    }

    fn is_trait(&self) -> bool {
        self.declaration.contains(&format!(" trait {}", self.path))
    }

    fn write(self, output: &mut Vec<String>) {
        output.push(self.declaration.to_owned());
        output.extend(self.members.into_iter().map(str::to_owned));
        if !self.standard_traits.is_empty() {
            let traits = Vec::from_iter(self.standard_traits).join(", ");
            output.push(format!("traits of {}: {traits}", self.path));
        }
        for (block, contents) in self.methods.into_iter().chain(self.implementations) {
            output.push(block.to_owned());
            output.extend(contents.into_iter().map(str::to_owned));
        }
    }
}

pub fn condense(lines: &[String]) -> Vec<String> {
    let modules = Modules::of(lines);
    let lines: Vec<String> = lines.iter().map(|line| modules.hide_private(line)).collect();

    let mut items: Vec<Item<'_>> = Vec::new();
    let mut place = Place::Members;
    for line in &lines {
        if let Some(path) = modules.item(line) {
            items.push(Item { declaration: line, path, ..Item::default() });
            place = Place::Members;
            continue;
        }
        let item = items.last_mut().expect("the first line declares the crate");
        match Impl::parse(line) {
            Some(block) => place = item.begin_block(line, &block),
            None => item.add(place, line),
        }
    }

    // An implementation comes under its type and under each path of its trait. The type keeps it.
    let types = items.iter().filter(|item| !item.is_trait());
    let mut listed: BTreeSet<&str> =
        types.flat_map(|item| item.implementations.keys().copied()).collect();
    let mut output = Vec::new();
    for mut item in items {
        if item.is_trait() {
            item.implementations.retain(|block, _| listed.insert(block));
        }
        item.write(&mut output);
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The listing of these lines in the crate `revenant_x`, without the crate's own line.
    fn listing(text: &str) -> Vec<String> {
        let lines = ["pub mod revenant_x"].into_iter().chain(text.lines().map(str::trim));
        condense(&lines.map(str::to_owned).collect::<Vec<_>>()).split_off(1)
    }

    #[test]
    fn standard_traits_share_a_line_that_shows_their_bounds() {
        let lines = listing(
            "pub struct revenant_x::A<T>
            impl<T: core::clone::Clone> core::clone::Clone for revenant_x::A<T>
            pub fn revenant_x::A<T>::clone(&self) -> Self
            impl core::default::Default for revenant_x::A<u8>
            impl<T> core::marker::Send for revenant_x::A<T> where T: core::marker::Sync
            impl<T> !core::marker::Sync for revenant_x::A<T>
            impl<T> core::marker::Unpin for revenant_x::A<T>",
        );
        let expected = [
            "pub struct revenant_x::A<T>",
            "traits of revenant_x::A: !Sync, Clone (if T: Clone), Send (if T: Sync)",
            "impl core::default::Default for revenant_x::A<u8>",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn an_implementation_is_listed_once_with_its_types_and_hides_no_item_after_it() {
        let lines = listing(
            "pub struct revenant_x::A<T>
            impl<T> revenant_x::Run for revenant_x::A<T>
            pub type revenant_x::A<T>::Output = u8
            pub const revenant_x::A<T>::FAST: bool
            pub fn revenant_x::A<T>::run(&self)
            pub const revenant_x::LIMIT: u32
            pub trait revenant_x::Run
            pub fn revenant_x::Run::run(&self)
            impl<T> revenant_x::Run for revenant_x::A<T>
            impl revenant_x::Run for u8
            pub fn u8::run(&self)
            pub fn revenant_x::start<F: Fn() -> u8>(F)",
        );
        let expected = [
            "pub struct revenant_x::A<T>",
            "impl<T> revenant_x::Run for revenant_x::A<T>",
            "pub type revenant_x::A<T>::Output = u8",
            "pub const revenant_x::LIMIT: u32",
            "pub trait revenant_x::Run",
            "pub fn revenant_x::Run::run(&self)",
            "impl revenant_x::Run for u8",
            "pub fn revenant_x::start<F: Fn() -> u8>(F)",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn moving_an_item_between_private_modules_changes_nothing() {
        let before = listing(
            "pub struct revenant_x::A
            impl revenant_x::A
            pub fn revenant_x::A::second(revenant::id::entity::Entity)
            impl revenant_x::A
            pub fn revenant_x::A::first() -> impl revenant_x::old::Sealed",
        );
        let after = listing(
            "pub struct revenant_x::A
            impl revenant_x::A
            pub fn revenant_x::A::first() -> impl revenant_x::new::deeper::Sealed
            pub fn revenant_x::A::second(revenant::world::Entity)",
        );
        assert_eq!(before, after);
        assert_eq!(after[2], "pub fn revenant_x::A::first() -> impl revenant_x::_::Sealed");
        assert_eq!(after[3], "pub fn revenant_x::A::second(revenant::Entity)");
    }

    #[test]
    fn a_public_module_stays_in_its_paths() {
        let lines = listing("pub mod revenant_x::open\npub fn revenant_x::open::f(std::io::Error)");
        assert_eq!(lines[1], "pub fn revenant_x::open::f(std::io::Error)");
    }
}
