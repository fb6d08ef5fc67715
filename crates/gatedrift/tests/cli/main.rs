//! gatedrift's behaviour, through the real binary.

#![allow(clippy::unwrap_used)]

mod support;

mod ablate;
mod archives;
mod audit;
mod bad_day;
mod bad_input;
mod calibrate;
mod classify;
mod commits;
mod compare;
#[cfg(target_os = "linux")]
mod container;
mod conversation;
mod coverage;
mod current;
mod demo;
mod docs;
mod doctor;
mod draft;
mod editors;
mod event_rules;
mod evidence;
mod examples;
mod false_green;
mod fence;
mod format_2;
mod git;
#[cfg(target_os = "linux")]
mod hosts;
mod html;
mod identity;
mod import;
mod import_plugin;
mod imports;
mod init;
mod interview;
mod judge;
mod lint;
mod manners;
mod mcp;
mod merge;
mod network;
mod observing;
mod openai;
mod packs;
mod prelude;
mod published;
mod rates;
#[cfg(target_os = "linux")]
mod real_hosts;
mod recipes;
mod replay;
mod report;
mod repositories;
mod resume;
mod reuse;
mod rules;
mod samples;
mod secrets;
mod session;
mod shell;
mod shims;
mod shipping;
mod show;
mod spending;
mod staging;
mod stub_rules;
mod stubs;
mod summary;
mod supervision;
mod tracker;
mod unfenced;
mod unlogged;
mod unproved;
mod usage;
mod variants;
mod wording;
mod workflows;
