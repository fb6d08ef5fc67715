//! Decodes what formats 1 and 2 wrote.

pub(crate) mod calls;
