//! `--fence container`, on Podman, and on a stand-in for Docker that hands its work to Podman.

mod binary;
mod commands;
mod docker;
mod endings;
mod files;
mod image;
mod init;
mod kit;
mod network;
mod secrets;
