//! Prints the public API in a file of rustdoc JSON, in the form that `api/` keeps.

mod listing;
mod syntax;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give the path of a rustdoc JSON file")?;
    let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
    let lines: Vec<String> = api.items().map(ToString::to_string).collect();
    for line in listing::condense(&lines) {
        println!("{line}");
    }
    Ok(())
}
