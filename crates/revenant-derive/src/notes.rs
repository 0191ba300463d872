//! Adds to a shape what its type says of earlier versions, and of the fields that it skips.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Field, Model};

pub(crate) fn on_type(model: &Model<'_>, shape: TokenStream) -> TokenStream {
    let was = &model.options.was;
    let variants_were = Vec::from_iter(model.variants.iter().flat_map(|variant| {
        let name = variant.name();
        variant.was.iter().map(move |former| quote!((#name, #former)))
    }));
    let skipped = Vec::from_iter(model.fields().filter(|field| field.options.skip).map(|field| {
        let (name, ty) = (field.name(), field.ty);
        quote!((#name, __derived::size_of::<#ty>()))
    }));
    if was.is_empty() && variants_were.is_empty() && skipped.is_empty() {
        return shape;
    }
    quote! {
        __derived::with_type_notes(#shape, __derived::TypeNotes {
            was: &[#(#was),*],
            variants_were: &[#(#variants_were),*],
            skipped: const { &[#(#skipped),*] },
        })
    }
}

pub(crate) fn on_field(field: &Field<'_>, shape: TokenStream) -> TokenStream {
    let shape = if field.options.sum { quote!(#shape.summed()) } else { shape };
    let was = &field.options.was;
    let default = match &field.options.default {
        Some(value) => {
            let (codec, hints) = (field.codec(), field.hints());
            quote!(__derived::Some(|__out| #codec::encode(&(#value), #hints, __out)))
        }
        None if was.is_empty() => return shape,
        None => quote!(__derived::None),
    };
    quote! {
        __derived::with_field_notes(#shape, __derived::FieldNotes { was: &[#(#was),*], default: #default })
    }
}
