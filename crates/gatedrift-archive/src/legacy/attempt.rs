//! Formats 1 and 2 stored a full disk as a fault of the recorder.

use crate::{Attempt, Fault};

pub(crate) fn upgrade(mut record: Attempt) -> Attempt {
    if let (None, Some(Fault::Recorder(why))) = (record.format, &record.fault)
        && why.starts_with("the disk that holds ")
    {
        record.fault = Some(Fault::DiskFull(why.clone()));
    }
    record
}
