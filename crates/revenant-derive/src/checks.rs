//! Compile-time assertions for misuse that only the compiler can see, each pointing at its field.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use crate::generics::is_generic;
use crate::model::{Field, Model};

#[derive(Default)]
pub(crate) struct Checks {
    /// Items, which even `cargo check` evaluates.
    pub(crate) concrete: TokenStream,
    /// Statements for `Net::CHECKED`, which are evaluated for each set of generic arguments.
    pub(crate) generic: TokenStream,
}

impl Checks {
    pub(crate) fn new(model: &Model<'_>) -> Self {
        let mut checks = Self::default();
        for field in model.fields().filter(|field| !field.options.skip) {
            checks.field(model, field);
        }
        let ident = model.ident;
        let is_concrete = model.generics.params.is_empty();
        if model.options.frequent {
            let this = if is_concrete { quote!(#ident) } else { quote!(Self) };
            let too_wide =
                quote!(__derived::width(<#this as __schema::Net>::LANES) > __derived::LANES_MAX);
            let message = "a frequent component can have at most 64 lanes; split it up";
            checks.refuse(model, too_wide, quote!(#message), ident.span());
        }
        if is_concrete && !checks.generic.is_empty() {
            checks.concrete.extend(quote!(const _: () = <#ident as __schema::Net>::CHECKED;));
        }
        checks
    }

    fn field(&mut self, model: &Model<'_>, field: &Field<'_>) {
        let span = field.ty.span();
        let (codec, calls) = (field.codec(), field.hint_calls());
        if field.is_net() && !calls.is_empty() {
            let misuse = quote!(__schema::Hints::NONE #calls.misuse(#codec::ACCEPTS));
            self.refuse(model, quote!(let __derived::Some(__why) = #misuse), quote!(__why), span);
        }
        if model.options.frequent {
            let lanes = field.lanes();
            let message = "a frequent component's fields must have a fixed size and no `Entity`; \
                           move this one to another component, or mark it `#[net(skip)]`";
            self.refuse(model, quote!(#lanes.is_none()), quote!(#message), span);
        }
    }

    fn refuse(&mut self, model: &Model<'_>, when: TokenStream, message: TokenStream, span: Span) {
        let panic = quote_spanned!(span=> ::revenant::schema::derived::panic!("{}", #message));
        if is_generic(model, when.clone()) {
            self.generic.extend(quote!(if #when { #panic }));
        } else {
            self.concrete.extend(quote!(const _: () = if #when { #panic };));
        }
    }
}
