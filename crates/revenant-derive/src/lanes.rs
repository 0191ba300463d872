//! Writes the lane methods. Fields lie side by side, at offsets that are constants.
//!
//! An enum starts with a lane for its variant, and each variant has lanes of its own, which are
//! zero while it is not the one held. So a lane always has one width and one meaning.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Field, Model};
use crate::net::choose;

pub(crate) fn items(model: &Model<'_>) -> TokenStream {
    if model.fields().any(|field| field.options.serde) {
        return quote!();
    }
    let tag_lanes = usize::from(model.is_enum);
    let lanes = model.fields().filter(|field| field.is_net()).map(Field::lanes);
    let offsets = offsets(model);
    let (lane_bits, quantise, dequantise) = (lane_bits(model), quantise(model), dequantise(model));
    quote! {
        const LANES: __derived::Option<__derived::usize> =
            __derived::sum_lanes(&[__derived::Some(#tag_lanes), #(#lanes),*]);

        fn lane_bits(_: __schema::Hints, __bits: &mut [__derived::u8]) {
            if <Self as __schema::Net>::LANES.is_some() {
                #offsets
                #lane_bits
            }
        }

        #[inline(always)]
        fn quantise(&self, _: __schema::Hints, __lanes: &mut [__derived::i32]) {
            if let __derived::Some(__count) = <Self as __schema::Net>::LANES {
                let __lanes = &mut __lanes[..__count];
                #offsets
                #quantise
            }
        }

        #[inline(always)]
        fn dequantise(_: __schema::Hints, __lanes: &[__derived::i32]) -> __derived::Option<Self> {
            let __lanes = __lanes.get(..<Self as __schema::Net>::LANES?)?;
            #offsets
            __derived::Some(#dequantise)
        }
    }
}

/// The variable that holds the first lane of a field of the variant numbered `index`.
fn offset(index: usize, field: &Field<'_>) -> syn::Ident {
    field.binding(&format!("at_{index}"))
}

fn offsets(model: &Model<'_>) -> TokenStream {
    let tag_lanes = usize::from(model.is_enum);
    let mut next = quote!(#tag_lanes);
    let mut statements = TokenStream::new();
    for (index, variant) in model.variants.iter().enumerate() {
        for field in variant.sent() {
            let (offset, lanes) = (offset(index, field), field.lanes());
            statements.extend(quote!(let #offset = #next;));
            next = quote!(#offset + __derived::width(#lanes));
        }
    }
    statements
}

fn lane_bits(model: &Model<'_>) -> TokenStream {
    let tag_bits = model.variants.len().next_power_of_two().ilog2().max(1) as u8;
    let tag = model.is_enum.then(|| quote!(__bits[0] = #tag_bits;));
    let fields = model.variants.iter().enumerate().flat_map(|(index, variant)| {
        variant.sent().map(move |field| {
            let (codec, hints, offset) = (field.codec(), field.hints(), offset(index, field));
            quote!(#codec::lane_bits(#hints, &mut __bits[#offset..]);)
        })
    });
    quote!(#tag #(#fields)*)
}

fn quantise(model: &Model<'_>) -> TokenStream {
    let clear = model.is_enum.then(|| quote!(__lanes.fill(0);));
    let arms = model.variants.iter().enumerate().map(|(index, variant)| {
        let (pattern, tag) = (variant.pattern("own"), index as i32);
        let tag = model.is_enum.then(|| quote!(__lanes[0] = #tag;));
        let fields = variant.sent().map(|field| {
            let (codec, hints, offset) = (field.codec(), field.hints(), offset(index, field));
            let own = field.binding("own");
            quote!(#codec::quantise(#own, #hints, &mut __lanes[#offset..]);)
        });
        quote!(#pattern => { #tag #(#fields)* })
    });
    quote!(#clear match self { #(#arms)* })
}

fn dequantise(model: &Model<'_>) -> TokenStream {
    let values = model.variants.iter().enumerate().map(|(index, variant)| {
        variant.build(|field| {
            let (codec, hints, offset) = (field.codec(), field.hints(), offset(index, field));
            quote!(#codec::dequantise(#hints, &__lanes[#offset..])?)
        })
    });
    choose(model, quote!(__lanes[0].max(0) as __derived::usize), values.collect())
}
