//! Handles that are good for the length of one callback, on its thread alone.

use std::{cell::RefCell, marker::PhantomData, ptr::NonNull};

use super::handles;

thread_local! {
    /// Each handle that is lent now, the name of its type and its object, innermost last.
    static LOANS: RefCell<Vec<Loan>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
struct Loan {
    number: usize,
    kind: &'static str,
    object: NonNull<()>,
}

/// An opaque type of the header whose objects are lent.
pub(crate) trait Lendable: Sized {
    type Object<'a>;
}

/// A loan, which ends when this is dropped.
pub(crate) struct Lent<'a, H> {
    pub(crate) handle: *mut H,
    borrow: PhantomData<&'a mut ()>,
}

impl<'a, H: Lendable> Lent<'a, H> {
    pub(crate) fn new(object: &'a mut H::Object<'_>) -> Self {
        let handle = handles::fresh::<H>();
        let loan = Loan {
            number: handle.addr(),
            kind: std::any::type_name::<H>(),
            object: NonNull::from(object).cast(),
        };
        LOANS.with_borrow_mut(|loans| loans.push(loan));
        Self { handle, borrow: PhantomData }
    }
}

impl<H> Drop for Lent<'_, H> {
    fn drop(&mut self) {
        LOANS.with_borrow_mut(|loans| loans.retain(|loan| loan.number != self.handle.addr()));
    }
}

/// The object that a handle was lent for, if the loan has not ended.
///
/// # Safety
/// The result must be dropped before the exported function returns or calls back, and not be
/// asked for twice in that time. Nothing that borrows may be stored in it.
pub(crate) unsafe fn borrow<'a, H: Lendable>(handle: *const H) -> Option<&'a mut H::Object<'a>> {
    let is_it =
        |loan: &Loan| loan.number == handle.addr() && loan.kind == std::any::type_name::<H>();
    let loan = LOANS.try_with(|loans| loans.borrow().iter().copied().find(is_it)).ok()??;
    // SAFETY: `Lent` holds the unique borrow of an object of this type for as long as it is listed.
    Some(loan.object.cast().as_mut())
}
