//! Writes the `Bundle` implementation of a struct, which passes each call on to its fields.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, Type};

pub(crate) fn implement(input: &DeriveInput) -> Result<TokenStream> {
    let DeriveInput { ident, generics, data, .. } = input;
    let Data::Struct(data) = data else {
        return Err(Error::new_spanned(ident, "a bundle is a struct of components and bundles"));
    };
    let types: Vec<&Type> = data.fields.iter().map(|field| &field.ty).collect();
    let members: Vec<_> = data.fields.members().collect();
    let (parameters, arguments, declared) = generics.split_for_impl();
    let declared = declared.into_iter().flat_map(|clause| &clause.predicates);
    let bounds = quote!(where #(#declared,)* #(#types: ::revenant::Bundle,)*);
    Ok(quote! {
        const _: () = {
            use ::revenant::derived_bundle::{Checker as __Checker, Parts as __Parts};
            use ::revenant::schema::derived as __derived;

            #[automatically_derived]
            impl #parameters ::revenant::Bundle for #ident #arguments #bounds {}

            #[automatically_derived]
            impl #parameters __Parts for #ident #arguments #bounds {
                const KIND: __derived::u16 = 0u16 #(.wrapping_add(<#types as __Parts>::KIND))*;

                fn check(
                    &self,
                    __checker: &mut __Checker<'_>,
                ) -> __derived::Result<(), ::revenant::WorldError> {
                    #(__Parts::check(&self.#members, __checker)?;)*
                    __derived::Ok(())
                }

                fn is_local(&self, __world: &::revenant::World) -> __derived::bool {
                    true #(&& __Parts::is_local(&self.#members, __world))*
                }

                fn put(self, __world: &mut ::revenant::World, __entity: __derived::Entity) {
                    #(__Parts::put(self.#members, __world, __entity);)*
                }

                fn remove_from(__world: &mut ::revenant::World, __entity: __derived::Entity) {
                    #(<#types as __Parts>::remove_from(__world, __entity);)*
                }
            }
        };
    })
}
