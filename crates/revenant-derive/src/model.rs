//! The type being derived. A struct is held as an enum of one variant, so both share their code.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Generics, Ident, Member, Result, Type};

use crate::attributes::{FieldOptions, TypeOptions, forbid, variant_was};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Derive {
    Net,
    Component,
}

pub(crate) struct Model<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) generics: &'a Generics,
    pub(crate) options: TypeOptions,
    pub(crate) is_enum: bool,
    /// Empty for a local or unsent component, whose fields are never touched.
    pub(crate) variants: Vec<Variant<'a>>,
}

pub(crate) struct Variant<'a> {
    /// `None` for a struct.
    ident: Option<&'a Ident>,
    pub(crate) was: Vec<String>,
    pub(crate) fields: Vec<Field<'a>>,
}

pub(crate) struct Field<'a> {
    position: usize,
    member: Member,
    pub(crate) ty: &'a Type,
    pub(crate) options: FieldOptions,
}

impl<'a> Model<'a> {
    pub(crate) fn new(input: &'a DeriveInput, derive: Derive) -> Result<Self> {
        let DeriveInput { ident, generics, .. } = input;
        let options = TypeOptions::parse(&input.attrs, derive)?;
        if let Some(lifetime) = generics.lifetimes().next() {
            let message = "a networked type must own its data, so it cannot have a lifetime";
            return Err(Error::new_spanned(lifetime, message));
        }
        let mut variants = Vec::new();
        match &input.data {
            Data::Struct(data) => variants.push(Variant::new(None, &data.fields, &options)?),
            Data::Enum(data) if data.variants.is_empty() => {
                return Err(Error::new_spanned(ident, "an enum without variants has no values"));
            }
            Data::Enum(data) => {
                for variant in &data.variants {
                    let was = variant_was(&variant.attrs)?;
                    let ident = Some(&variant.ident);
                    variants
                        .push(Variant { was, ..Variant::new(ident, &variant.fields, &options)? });
                }
            }
            Data::Union(data) => {
                let message = "a union does not say which field it holds; use an enum";
                return Err(Error::new_spanned(data.union_token, message));
            }
        }
        if !options.has_encoding() {
            variants.clear();
        }
        Ok(Self {
            ident,
            generics,
            options,
            is_enum: matches!(input.data, Data::Enum(_)),
            variants,
        })
    }

    /// The name that other machines know the type by.
    pub(crate) fn name(&self) -> String {
        self.options.name.clone().unwrap_or_else(|| self.ident.unraw().to_string())
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }
}

impl<'a> Variant<'a> {
    fn new(ident: Option<&'a Ident>, fields: &'a Fields, options: &TypeOptions) -> Result<Self> {
        let fields = fields.iter().zip(fields.members()).enumerate();
        let fields = fields.map(|(position, (field, member))| {
            if options.local {
                forbid(&field.attrs, "a local component is never sent; remove this attribute")?;
            } else if options.unsent {
                forbid(
                    &field.attrs,
                    "an unsent component has no wire form; remove this attribute",
                )?;
            }
            Ok(Field {
                position,
                member,
                ty: &field.ty,
                options: FieldOptions::parse(&field.attrs)?,
            })
        });
        Ok(Self { ident, was: Vec::new(), fields: fields.collect::<Result<_>>()? })
    }

    pub(crate) fn name(&self) -> Option<String> {
        self.ident.map(|ident| ident.unraw().to_string())
    }

    /// The fields that are not skipped.
    pub(crate) fn sent(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| !field.options.skip)
    }

    /// A pattern that binds each sent field as its [`Field::binding`] for `role`.
    pub(crate) fn pattern(&self, role: &str) -> TokenStream {
        let ident = self.ident.iter();
        let members = self.sent().map(|field| &field.member);
        let bindings = self.sent().map(|field| field.binding(role));
        quote!(Self #(::#ident)* { #(#members: #bindings,)* .. })
    }

    /// An expression that builds the variant. `value` is asked for each sent field, in order.
    pub(crate) fn build(&self, mut value: impl FnMut(&Field<'a>) -> TokenStream) -> TokenStream {
        let ident = self.ident.iter();
        let fields = self.fields.iter().map(|field| {
            let Field { member, ty, .. } = field;
            let value = match field.options.skip {
                true => quote!(<#ty as __derived::Default>::default()),
                false => value(field),
            };
            quote!(#member: #value)
        });
        quote!(Self #(::#ident)* { #(#fields),* })
    }
}

impl Field<'_> {
    pub(crate) fn name(&self) -> String {
        match &self.member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }

    pub(crate) fn binding(&self, role: &str) -> Ident {
        format_ident!("__{role}_{}", self.position)
    }

    /// Whether the field is sent through its own `Net` implementation.
    pub(crate) fn is_net(&self) -> bool {
        !self.options.skip && !self.options.serde
    }

    /// The field's type as the trait that encodes it. Errors about it point at the type.
    pub(crate) fn codec(&self) -> TokenStream {
        let ty = self.ty;
        match self.options.serde {
            true => quote!(<#ty as __derived::Opaque>),
            false => quote!(<#ty as __schema::Net>),
        }
    }

    /// A constant expression for the lanes of a sent field.
    pub(crate) fn lanes(&self) -> TokenStream {
        let codec = self.codec();
        if self.is_net() {
            quote!(#codec::LANES)
        } else {
            quote!(__derived::None::<__derived::usize>)
        }
    }

    /// The builder calls that turn `Hints::NONE` into the field's hints.
    pub(crate) fn hint_calls(&self) -> TokenStream {
        let FieldOptions { precision, bits, teleport, max, angle, lerp, .. } = &self.options;
        let (precision, bits, teleport, max) =
            (precision.iter(), bits.iter(), teleport.iter(), max.iter());
        let angle = angle.then(|| quote!(.angle()));
        let lerp = lerp.then(|| quote!(.lerp()));
        quote! {
            #(.precision((#precision) as __derived::f64))* #(.bits(#bits))*
            #(.teleport((#teleport) as __derived::f64))* #(.max(#max))* #angle #lerp
        }
    }

    /// A constant expression for the field's hints.
    pub(crate) fn hints(&self) -> TokenStream {
        match self.hint_calls() {
            calls if calls.is_empty() => quote!(__schema::Hints::NONE),
            calls => quote!(const { __schema::Hints::NONE #calls }),
        }
    }
}
