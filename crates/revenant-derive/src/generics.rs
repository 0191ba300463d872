//! The bounds and names of generic arguments.
//!
//! Bounds go on parameters where they can, since a bound on a recursive field's type never resolves.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericParam, Ident};

use crate::model::{Field, Model};

/// `impl<..> #name for Type<..> where ..`, with the bounds that the fields need, and `extra`.
pub(crate) fn header(model: &Model<'_>, name: TokenStream, extra: TokenStream) -> TokenStream {
    let ident = model.ident;
    if model.generics.params.is_empty() {
        return quote!(impl #name for #ident);
    }
    let (parameters, arguments, declared) = model.generics.split_for_impl();
    let declared = declared.into_iter().flat_map(|clause| &clause.predicates);
    let sent = model.generics.type_params().map(|p| &p.ident).filter(|p| is_sent(model, p));
    let fields = model.fields().filter(|field| is_generic(model, field.ty.to_token_stream()));
    let fields = fields.filter_map(|field| {
        let ty = field.ty;
        if field.options.skip {
            Some(quote!(#ty: __derived::Default))
        } else if field.options.serde {
            Some(quote!(#ty: __derived::Opaque))
        } else {
            projects(model, field).then(|| quote!(#ty: __schema::Net))
        }
    });
    quote! {
        impl #parameters #name for #ident #arguments
        where
            #(#declared,)* #(#sent: __schema::Net,)* #(#fields,)*
            Self: __derived::Send + __derived::Sync + 'static, #extra
    }
}

/// An expression for the name of each generic argument.
pub(crate) fn argument_names(model: &Model<'_>) -> Vec<TokenStream> {
    let names = model.generics.params.iter().filter_map(|parameter| {
        let ident = ident(parameter)?;
        Some(match parameter {
            GenericParam::Const(_) => quote!(__derived::ToString::to_string(&#ident)),
            _ if is_sent(model, ident) => {
                quote!(<#ident as __schema::Net>::shape(__schema::Hints::NONE).name())
            }
            _ => quote!(__derived::short_name::<#ident>()),
        })
    });
    names.collect()
}

/// Whether `tokens` mean something only inside the implementation.
pub(crate) fn is_generic(model: &Model<'_>, tokens: TokenStream) -> bool {
    let mut parameters = model.generics.params.iter().filter_map(ident);
    mentions(tokens.clone(), &|ident, _| ident == "Self")
        || parameters.any(|parameter| mentions(tokens.clone(), &|ident, _| ident == parameter))
}

fn ident(parameter: &GenericParam) -> Option<&Ident> {
    match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    }
}

/// Whether values of a type parameter are sent.
fn is_sent(model: &Model<'_>, parameter: &Ident) -> bool {
    let mut fields = model.fields().filter(|field| field.is_net() && !projects(model, field));
    fields.any(|field| mentions(field.ty.to_token_stream(), &|ident, _| ident == parameter))
}

/// Whether a field's type holds an associated type of a parameter, such as `G::Input`.
fn projects(model: &Model<'_>, field: &Field<'_>) -> bool {
    mentions(field.ty.to_token_stream(), &|ident, next| {
        let qualifies = match next {
            Some(TokenTree::Punct(punct)) => punct.as_char() == ':',
            Some(TokenTree::Ident(keyword)) => keyword == "as",
            _ => false,
        };
        qualifies && model.generics.type_params().any(|parameter| parameter.ident == *ident)
    })
}

/// Whether any identifier, with the token after it, passes `test`.
fn mentions(tokens: TokenStream, test: &dyn Fn(&Ident, Option<&TokenTree>) -> bool) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Ident(ident) => test(ident, tokens.get(index + 1)),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}
