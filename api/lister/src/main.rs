//! Prints the public API in a file of rustdoc JSON, one item to a line.

/// Traits that no user names, or can.
const UNNAMED: [&str; 5] =
    ["::Freeze ", "::UnsafeUnpin ", "::Unpin ", "UnwindSafe ", "::StructuralPartialEq "];
/// The methods of standard traits, which the line of their `impl` stands for.
const IMPLIED: [&str; 6] = ["::fmt(", "::clone(", "::eq(", "::cmp(", "::partial_cmp(", "::hash<"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give the path of a rustdoc JSON file")?;
    let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
    for line in api.items().map(ToString::to_string) {
        if !UNNAMED.iter().chain(&IMPLIED).any(|noise| line.contains(noise)) {
            println!("{line}");
        }
    }
    Ok(())
}
