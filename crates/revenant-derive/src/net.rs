//! Writes the `Net` implementation: straight-line calls on each field, with constant hints.

use proc_macro2::TokenStream;
use quote::quote;

use crate::generics::{argument_names, header};
use crate::model::{Field, Model, Variant};
use crate::{lanes, notes};

pub(crate) fn implement(model: &Model<'_>, checks: &TokenStream) -> TokenStream {
    let header = header(model, quote!(__schema::Net), quote!());
    let shape = shape(model);
    let (encode, decode, rest) = if model.options.local {
        (quote!(__derived::encode_local()), quote!(__derived::decode_local()), quote!())
    } else if model.options.unsent {
        (quote!(__derived::encode_unsent()), quote!(__derived::decode_local()), quote!())
    } else {
        let (lanes, walks) = (lanes::items(model), walks(model));
        (encode(model), decode(model), quote!(#lanes #walks))
    };
    quote! {
        #[automatically_derived]
        #header {
            const CHECKED: () = { #checks };

            fn shape(_: __schema::Hints) -> __schema::Shape {
                let () = <Self as __schema::Net>::CHECKED;
                #shape
            }

            #[inline]
            fn encode(
                &self,
                _: __schema::Hints,
                __out: &mut __schema::Encoder<'_>,
            ) -> __derived::Result<(), __schema::ValueError> {
                let () = <Self as __schema::Net>::CHECKED;
                #encode
            }

            #[inline]
            fn decode(
                _: __schema::Hints,
                __input: &mut __schema::Decoder<'_>,
            ) -> __derived::Result<Self, __schema::DecodeError> {
                #decode
            }

            #rest
        }
    }
}

fn shape(model: &Model<'_>) -> TokenStream {
    let fields = |variant: &Variant<'_>| {
        let fields = variant.sent().map(|field| {
            let (name, codec, hints) = (field.name(), field.codec(), field.hints());
            let shape = notes::on_field(field, quote!(#codec::shape(#hints)));
            quote!((#name, #shape))
        });
        quote!(__derived::vec![#(#fields),*])
    };
    let (constructor, body) = match model.variants.as_slice() {
        [] => (quote!(struct_shape), quote!(__derived::vec![])),
        [only] if !model.is_enum => (quote!(struct_shape), fields(only)),
        variants => {
            let (names, fields) = (variants.iter().map(Variant::name), variants.iter().map(fields));
            (quote!(enum_shape), quote!(__derived::vec![#((#names, #fields)),*]))
        }
    };
    let (name, arguments) = (model.name(), argument_names(model));
    notes::on_type(
        model,
        quote!(__derived::#constructor::<Self>(#name, &[#(#arguments),*], || #body)),
    )
}

fn encode(model: &Model<'_>) -> TokenStream {
    let arms = model.variants.iter().enumerate().map(|(index, variant)| {
        let pattern = variant.pattern("own");
        let tag = model.is_enum.then(|| quote!(__derived::encode_variant(#index, __out);));
        let prefix = variant.name().map(|name| format!(".{name}")).unwrap_or_default();
        let fields = variant.sent().map(|field| {
            let (codec, own, hints) = (field.codec(), field.binding("own"), field.hints());
            let step = format!("{prefix}.{}", field.name());
            quote!(#codec::encode(#own, #hints, __out).map_err(|__error| __error.within(#step))?;)
        });
        quote!(#pattern => { #tag #(#fields)* })
    });
    quote! {
        match self { #(#arms)* }
        __derived::Ok(())
    }
}

fn decode(model: &Model<'_>) -> TokenStream {
    let values = model.variants.iter().map(|variant| {
        variant.build(|field| {
            let (codec, hints) = (field.codec(), field.hints());
            quote!(#codec::decode(#hints, __input)?)
        })
    });
    let count = model.variants.len();
    let value =
        choose(model, quote!(__derived::decode_variant(#count, __input)?), values.collect());
    quote!(__derived::Ok(#value))
}

/// An expression for the value of the variant numbered `index`, or the last if there is none such.
pub(crate) fn choose(
    model: &Model<'_>,
    index: TokenStream,
    mut values: Vec<TokenStream>,
) -> TokenStream {
    let last = values.pop();
    if !model.is_enum {
        return quote!(#last);
    }
    let indices = 0..values.len();
    quote!(match #index { #(#indices => #values,)* _ => #last })
}

/// The methods that pass a call on to each field.
fn walks(model: &Model<'_>) -> TokenStream {
    let nudge = walk(model, &["from", "to"], |field| {
        let (hints, from, to) = (field.hints(), field.binding("from"), field.binding("to"));
        let (codec, own) = (field.codec(), field.binding("own"));
        quote!(#codec::nudge(#own, #hints, #from, #to, __amount))
    });
    let visit = walk(model, &[], |field| {
        let (codec, own) = (field.codec(), field.binding("own"));
        quote!(#codec::visit_references(#own, __visit))
    });
    let latch = walk(model, &["earlier"], |field| {
        let (own, earlier) = (field.binding("own"), field.binding("earlier"));
        let method = input_method(field, quote!(latch), quote!(add));
        quote!(#method(#own, #earlier))
    });
    let release = walk(model, &[], |field| {
        let own = field.binding("own");
        let method = input_method(field, quote!(release), quote!(clear));
        quote!(#method(#own))
    });
    let subtract = walk(model, &["other"], |field| {
        let (own, other) = (field.binding("own"), field.binding("other"));
        let method = input_method(field, quote!(subtract_sums), quote!(subtract));
        quote!(#method(#own, #other))
    });
    quote! {
        #[inline]
        fn nudge(&mut self, _: __schema::Hints, __from: &Self, __to: &Self, __amount: __derived::f32) {
            #nudge
        }

        #[inline]
        fn visit_references(&mut self, __visit: &mut dyn __derived::FnMut(&mut __derived::Entity)) {
            #visit
        }

        #[inline]
        fn latch(&mut self, __earlier: &Self) {
            #latch
        }

        #[inline]
        fn release(&mut self) {
            #release
        }

        #[inline]
        fn subtract_sums(&mut self, __other: &Self) {
            #subtract
        }
    }
}

/// The path of a field's method of `Net`, or of `Sum` if it is marked so.
fn input_method(field: &Field<'_>, of_net: TokenStream, of_sum: TokenStream) -> TokenStream {
    let (ty, codec) = (field.ty, field.codec());
    if field.options.sum {
        quote!(<#ty as __derived::Sum>::#of_sum)
    } else {
        quote!(#codec::#of_net)
    }
}

/// Makes `call` on each field, if `self` and the arguments named by `roles` are of one variant.
fn walk(
    model: &Model<'_>,
    roles: &[&str],
    call: impl Fn(&Field<'_>) -> TokenStream,
) -> TokenStream {
    let variants = model.variants.iter().filter(|variant| variant.sent().any(Field::is_net));
    let arms = variants.map(|variant| {
        let patterns = ["own"].iter().chain(roles).map(|role| variant.pattern(role));
        let calls = variant.sent().filter(|field| field.is_net()).map(&call);
        quote!((#(#patterns,)*) => { #(#calls;)* })
    });
    let others = roles.iter().map(|role| quote::format_ident!("__{role}"));
    quote! {
        match (self, #(#others,)*) {
            #(#arms)*
            #[allow(unreachable_patterns)]
            _ => {}
        }
    }
}
