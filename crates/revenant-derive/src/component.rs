//! Writes the `Component` implementation.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use crate::attributes::TypeOptions;
use crate::generics::header;
use crate::model::Model;

pub(crate) fn implement(model: &Model<'_>) -> TokenStream {
    let TypeOptions { frequent, every, local, unsent, immutable, .. } = model.options;
    let (every, mutable, hash) = (every.unwrap_or(1), !immutable, name_hash(&model.name()));
    // This span makes a missing `Clone` point at the type's name.
    let this = quote_spanned!(model.ident.span()=> Self);
    let (bound, duplicate) = if local {
        (quote!(), quote!(__derived::None))
    } else {
        let clone = quote!(__derived::Some(<#this as __derived::Clone>::clone(self)));
        (quote!(Self: __derived::Clone), clone)
    };
    let duplicate_all = (!local).then(|| {
        quote! {
            #[inline]
            fn duplicate_all(from: &[__derived::Option<Self>], to: &mut [__derived::Option<Self>]) {
                __derived::clone_all::<#this>(from, to);
            }
        }
    });
    let header = header(model, quote!(__schema::Component), bound);
    quote! {
        #[automatically_derived]
        #header {
            const FREQUENT: __derived::bool = #frequent;
            const EVERY: __derived::u32 = #every;
            const LOCAL: __derived::bool = #local;
            const UNSENT: __derived::bool = #unsent;
            const MUTABLE: __derived::bool = #mutable;
            const NAME_HASH: __derived::u16 = #hash;

            #[inline]
            fn duplicate(&self) -> __derived::Option<Self> {
                #duplicate
            }

            #duplicate_all
        }
    }
}

/// 32-bit FNV-1a, with its halves folded together.
fn name_hash(name: &str) -> u16 {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = name.bytes().fold(0x811c_9dc5, mix);
    (hash >> 16 ^ hash) as u16
}
