//! Reads `#[net(..)]`, and refuses what is wrong whatever the field's type.

use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, LitInt, LitStr, Result, Token, bracketed, parse_quote_spanned};

use crate::model::Derive;

const EVERY_MAX: u32 = 16;

/// The options on a type.
#[derive(Default)]
pub(crate) struct TypeOptions {
    pub(crate) frequent: bool,
    pub(crate) every: Option<u32>,
    pub(crate) local: bool,
    pub(crate) unsent: bool,
    pub(crate) immutable: bool,
    pub(crate) name: Option<String>,
    pub(crate) was: Vec<String>,
}

impl TypeOptions {
    pub(crate) fn parse(attributes: &[Attribute], derive: Derive) -> Result<Self> {
        let mut options = Self::default();
        let given = Given::read(attributes, |key, meta| {
            match key {
                "name" => options.name = Some(name(meta)?),
                "was" => options.was = former_names(meta)?,
                "frequent" | "every" | "local" | "unsent" | "immutable"
                    if derive == Derive::Net =>
                {
                    let advice = "is for components: derive `Component` instead of `Net`";
                    return Err(meta.error(format!("`{key}` {advice}")));
                }
                "frequent" => options.frequent = flag(key, meta)?,
                "every" => options.every = Some(every(meta)?),
                "local" => options.local = flag(key, meta)?,
                "unsent" => options.unsent = flag(key, meta)?,
                "immutable" => options.immutable = flag(key, meta)?,
                _ => {
                    return Err(meta.error(format!(
                        "`{key}` is not an option of a type; \
                         those are `frequent`, `every`, `local`, `unsent`, `immutable`, `name` and `was`"
                    )));
                }
            }
            Ok(())
        })?;
        given.needs("every", "frequent")?;
        given.excludes("local", &["frequent"], "a local component is never sent")?;
        given.excludes("unsent", &["frequent"], "an unsent component is never sent")?;
        given.excludes("unsent", &["local"], "the one rolls back, and the other does not")?;
        Ok(options)
    }

    /// Whether the type has a wire form. Without one, its fields are never touched.
    pub(crate) fn has_encoding(&self) -> bool {
        !self.local && !self.unsent
    }
}

/// The options on a field.
#[derive(Default)]
pub(crate) struct FieldOptions {
    pub(crate) precision: Option<Expr>,
    pub(crate) bits: Option<Expr>,
    pub(crate) teleport: Option<Expr>,
    pub(crate) max: Option<Expr>,
    pub(crate) angle: bool,
    pub(crate) lerp: bool,
    pub(crate) sum: bool,
    pub(crate) skip: bool,
    pub(crate) serde: bool,
    pub(crate) was: Vec<String>,
    /// Its value where an older version lacks it.
    pub(crate) default: Option<Expr>,
}

impl FieldOptions {
    pub(crate) fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        let given = Given::read(attributes, |key, meta| {
            match key {
                "precision" => options.precision = Some(value(key, "0.01", meta)?),
                "bits" => options.bits = Some(value(key, "10", meta)?),
                "teleport" => options.teleport = Some(value(key, "5.0", meta)?),
                "max" => options.max = Some(value(key, "32", meta)?),
                "angle" => options.angle = flag(key, meta)?,
                "lerp" => options.lerp = flag(key, meta)?,
                "sum" => options.sum = flag(key, meta)?,
                "skip" => options.skip = flag(key, meta)?,
                "serde" => options.serde = flag(key, meta)?,
                "was" => options.was = former_names(meta)?,
                "default" if meta.input.peek(Token![=]) => {
                    options.default = Some(meta.value()?.parse()?);
                }
                "default" => {
                    let span = meta.path.span();
                    options.default =
                        Some(parse_quote_spanned!(span=> __derived::Default::default()));
                }
                _ => {
                    return Err(meta.error(format!(
                        "`{key}` is not an option of a field; those are `precision`, `bits`, \
                         `angle`, `lerp`, `teleport`, `max`, `sum`, `skip`, `serde`, `default` and `was`"
                    )));
                }
            }
            Ok(())
        })?;
        let numeric = ["precision", "bits", "angle", "lerp", "teleport", "sum"];
        given.excludes("skip", &numeric, "a skipped field is never sent")?;
        given.excludes(
            "skip",
            &["max", "serde", "default", "was"],
            "a skipped field is never sent",
        )?;
        given.excludes("serde", &numeric, "a serde field is sent as opaque bytes")?;
        given.excludes("precision", &["bits", "angle"], "they are different ways to round")?;
        given.excludes("sum", &["bits"], "a sum would wrap; round it with `precision`")?;
        given.needs("teleport", "lerp")?;
        Ok(options)
    }
}

/// The former names of a variant, which are its only option.
pub(crate) fn variant_was(attributes: &[Attribute]) -> Result<Vec<String>> {
    let mut was: Vec<String> = Vec::new();
    Given::read(attributes, |key, meta| {
        if key != "was" {
            return Err(meta.error(format!("`{key}` goes on the type or a field, not a variant")));
        }
        was = former_names(meta)?;
        Ok(())
    })?;
    Ok(was)
}

/// Fails if there is any `#[net]` attribute.
pub(crate) fn forbid(attributes: &[Attribute], message: &str) -> Result<()> {
    match attributes.iter().find(|attribute| attribute.path().is_ident("net")) {
        Some(attribute) => Err(Error::new_spanned(attribute, message)),
        None => Ok(()),
    }
}

/// The keys that were given, and where.
struct Given(Vec<(String, Span)>);

impl Given {
    fn read(
        attributes: &[Attribute],
        mut option: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
    ) -> Result<Self> {
        let mut given = Self(Vec::new());
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("net")) {
            attribute.parse_nested_meta(|meta| {
                let key = meta.path.require_ident()?.to_string();
                if given.span(&key).is_some() {
                    return Err(meta.error(format!("`{key}` is given twice")));
                }
                option(&key, &meta)?;
                given.0.push((key, meta.path.span()));
                Ok(())
            })?;
        }
        Ok(given)
    }

    fn span(&self, key: &str) -> Option<Span> {
        self.0.iter().find(|(given, _)| given == key).map(|(_, span)| *span)
    }

    fn needs(&self, key: &str, other: &str) -> Result<()> {
        match (self.span(key), self.span(other)) {
            (Some(span), None) => Err(Error::new(span, format!("`{key}` needs `{other}` too"))),
            _ => Ok(()),
        }
    }

    fn excludes(&self, key: &str, others: &[&str], why: &str) -> Result<()> {
        let clash = self.0.iter().find(|(given, _)| others.contains(&given.as_str()));
        match (self.span(key), clash) {
            (Some(_), Some((other, span))) => {
                Err(Error::new(*span, format!("`{other}` cannot go with `{key}`: {why}")))
            }
            _ => Ok(()),
        }
    }
}

fn flag(key: &str, meta: &ParseNestedMeta<'_>) -> Result<bool> {
    if meta.input.is_empty() || meta.input.peek(Token![,]) {
        return Ok(true);
    }
    Err(meta.error(format!("`{key}` takes no value")))
}

fn value<T: Parse>(key: &str, example: &str, meta: &ParseNestedMeta<'_>) -> Result<T> {
    if !meta.input.peek(Token![=]) {
        return Err(meta.error(format!("`{key}` needs a value, as in `{key} = {example}`")));
    }
    meta.value()?.parse()
}

fn every(meta: &ParseNestedMeta<'_>) -> Result<u32> {
    let literal: LitInt = value("every", "3", meta)?;
    match literal.base10_parse() {
        Ok(every @ 1..=EVERY_MAX) => Ok(every),
        _ => Err(Error::new(literal.span(), format!("`every` must be from 1 to {EVERY_MAX}"))),
    }
}

fn name(meta: &ParseNestedMeta<'_>) -> Result<String> {
    let literal: LitStr = value("name", "\"Other\"", meta)?;
    match literal.value() {
        name if name.is_empty() => Err(Error::new(literal.span(), "`name` must not be empty")),
        name => Ok(name),
    }
}

/// One name, or several in brackets.
fn former_names(meta: &ParseNestedMeta<'_>) -> Result<Vec<String>> {
    if !meta.input.peek2(syn::token::Bracket) {
        return Ok(vec![value::<LitStr>("was", "\"old_name\"", meta)?.value()]);
    }
    let value = meta.value()?;
    let names;
    bracketed!(names in value);
    let names = names.parse_terminated(<LitStr as Parse>::parse, Token![,])?;
    Ok(names.iter().map(LitStr::value).collect())
}
