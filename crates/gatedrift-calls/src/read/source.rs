//! What is known of one record while it is read.

use gatedrift_archive::{CallRecord, Facts};

use crate::invocation::Invocation;
use crate::outline::Outline;
use crate::{Call, Meaning};

#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub record: &'a CallRecord,
    /// `None` if no pack reads the request.
    pub invocation: Option<&'a Invocation<'a>>,
    pub outline: &'a Outline,
}

impl<'a> Source<'a> {
    pub(super) fn facts(self) -> &'a Facts {
        &self.record.request.facts
    }

    /// The record's only call. Its objects are those that its words name, and then the reply's.
    pub(super) fn call(self, meaning: Meaning, named: Vec<String>) -> Call {
        let objects = self.share_objects(vec![named]).concat();
        self.call_on(meaning, objects)
    }

    pub(super) fn call_on(self, meaning: Meaning, objects: Vec<String>) -> Call {
        let CallRecord { outcome, turn, .. } = *self.record;
        Call { meaning, outcome, turn, objects, ..Call::default() }
    }

    /// The log lists objects for a whole record. This shares them out among its calls, given the
    /// objects that each call's words name.
    pub(super) fn share_objects(self, mut named: Vec<Vec<String>>) -> Vec<Vec<String>> {
        let mut rest = self.record.objects.clone();
        rest.retain(|object| !named.iter().any(|objects| objects.contains(object)));
        let is_alone = named.len() == 1;
        let open = Vec::from_iter(named.iter_mut().filter(|it| is_alone || it.is_empty()));
        let is_one_each = open.len() == rest.len();
        for (index, objects) in open.into_iter().enumerate() {
            objects.extend_from_slice(if is_one_each { &rest[index..=index] } else { &rest });
        }
        named
    }
}
