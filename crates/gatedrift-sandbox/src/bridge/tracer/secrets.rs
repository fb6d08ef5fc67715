//! Keeps the model's key out of `/proc/PID/environ`, for hosts that take it only from a variable.
//!
//! That file shows the memory in which the kernel first put the environment. A program reads its
//! variables through a table of pointers, so they can be moved elsewhere before it starts.

use std::{fs, io};

use gatedrift_ptrace::Thread;

const WORD: usize = size_of::<u64>();

/// A program expects its stack pointer to be a multiple of this.
const STACK_ALIGNMENT: usize = 16;

/// Moves the variables of these names, in a thread that has just finished an `exec`.
pub(super) fn hide(thread: Thread, names: &[String]) -> io::Result<()> {
    let environment = fs::read(format!("/proc/{thread}/environ"))?;
    let is_secret = |variable: &[u8]| {
        let name = variable.split(|&byte| byte == b'=').next().unwrap_or_default();
        names.iter().any(|it| it.as_bytes() == name)
    };
    let variables = environment.split_inclusive(|&byte| byte == 0).enumerate();
    let secrets = Vec::from_iter(variables.filter(|(_, variable)| is_secret(variable)));
    if secrets.is_empty() {
        return Ok(());
    }

    // The tables move down the stack, and the copies go in the gap that opens above them.
    let old_top = thread.stack_pointer()?;
    let (mut tables, first_variable) = read_tables(thread, old_top)?;
    let mut copies =
        Vec::from_iter(secrets.iter().flat_map(|(_, variable)| variable.iter().copied()));
    copies.resize(copies.len().next_multiple_of(STACK_ALIGNMENT), 0);
    let new_top = old_top - copies.len() as u64;
    let (mut copy, mut originals) = (new_top + (tables.len() * WORD) as u64, Vec::new());
    for (index, variable) in secrets {
        let pointer = tables.get_mut(first_variable + index).ok_or(io::ErrorKind::InvalidData)?;
        originals.push((std::mem::replace(pointer, copy), variable.len()));
        copy += variable.len() as u64;
    }
    let tables = tables.into_iter().flat_map(u64::to_ne_bytes);
    thread.write(new_top, &Vec::from_iter(tables.chain(copies)))?;
    thread.set_stack_pointer(new_top)?;
    originals.into_iter().try_for_each(|(address, length)| thread.write(address, &vec![0; length]))
}

/// The words that a new stack starts with, and the index of the first variable's pointer. They are
/// the number of arguments, two lists of pointers that each end in 0, and pairs up to one of zeros.
fn read_tables(thread: Thread, top: u64) -> io::Result<(Vec<u64>, usize)> {
    let mut words = Vec::new();
    let mut next = || {
        let mut word = [0; WORD];
        thread.read(top + (words.len() * WORD) as u64, &mut word)?;
        words.push(u64::from_ne_bytes(word));
        io::Result::Ok(u64::from_ne_bytes(word))
    };
    let arguments = next()? as usize;
    for _list in ["arguments", "variables"] {
        while next()? != 0 {}
    }
    while [next()?, next()?][0] != 0 {}
    Ok((words, arguments + 2))
}
