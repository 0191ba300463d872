//! The derives of the `revenant` crate. Use them through it: their output names its items.
//!
//! `attributes` and `model` read the input. `net`, `lanes`, `component` and `bundle` write the
//! implementations, and `checks` writes the assertions that need the compiler's knowledge of types.

mod attributes;
mod bundle;
mod checks;
mod component;
mod generics;
mod lanes;
mod model;
mod net;
mod notes;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

use model::{Derive, Model};

/// Implements `Net` for an input, event, command, message or a type nested in one.
///
/// | On a field | Meaning |
/// |---|---|
/// | `precision = 0.01` | Floats and vectors are rounded to multiples of this. |
/// | `bits = 10` | An unsigned integer or angle wraps to this many bits. A `Quat` gets this many for each of three parts. |
/// | `angle` | An `f32` holds radians. |
/// | `lerp` | The field is interpolated. |
/// | `teleport = 5.0` | A longer jump is not interpolated. |
/// | `max = 32` | The most elements of a collection, or bytes of a string. |
/// | `skip` | The field is not sent, and arrives as its `Default`. |
/// | `serde` | The field is sent through serde. Needs the `serde` feature. |
/// | `default`, `default = 3` | The field has this value in what an older version of the game has saved or sends. |
/// | `was = "old"`, `was = ["older", "old"]` | The field had these names in older versions. It suits a variant or the type too. |
///
/// On the type, `#[net(name = "Other")]` replaces its name.
///
/// It takes structs and enums, generic ones too, but no unions or lifetimes. A mistake in a generic type is
/// reported only by `cargo build`, and not by `cargo check`.
#[proc_macro_derive(Net, attributes(net))]
pub fn derive_net(input: TokenStream) -> TokenStream {
    expand(&parse_macro_input!(input), Derive::Net)
}

/// Implements `Component` and `Net`. The type needs `Clone` unless it is local.
///
/// Fields take the attributes of [`Net`](macro@Net).
///
/// | On the type | Meaning |
/// |---|---|
/// | `frequent` | It changes in most frames, and is sent as up to 64 delta-coded lanes. |
/// | `every = 3` | A frequent component is sent in one snapshot out of this many, up to 16. |
/// | `local` | It is neither sent nor rolled back, so its fields can be of any `Send + Sync` type. |
/// | `unsent` | It rolls back and is never sent, so its fields can be of any `Clone + Send + Sync` type. |
/// | `immutable` | It can only be replaced by inserting another. |
/// | `name = "Other"` | Replaces its name. |
#[proc_macro_derive(Component, attributes(net))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(&parse_macro_input!(input), Derive::Component)
}

/// Implements `Bundle` for a struct whose fields are components, or bundles themselves.
///
/// It is not named `Bundle`, so that it can be imported beside the derive of an engine.
#[proc_macro_derive(NetBundle)]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    bundle::implement(&parse_macro_input!(input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

fn expand(input: &DeriveInput, derive: Derive) -> TokenStream {
    let model = match Model::new(input, derive) {
        Ok(model) => model,
        Err(error) => return error.into_compile_error().into(),
    };
    let checks = checks::Checks::new(&model);
    let net = net::implement(&model, &checks.generic);
    let component = (derive == Derive::Component).then(|| component::implement(&model));
    let concrete = checks.concrete;
    quote::quote! {
        const _: () = {
            use ::revenant::schema::{self as __schema, derived as __derived};
            #net
            #component
            #concrete
        };
    }
    .into()
}
