//! The forge source in the native host: against a real Gitea, `git http-backend`, and stand-ins for
//! GitLab and GitHub.

#![cfg(unix)]

mod browsing;
mod cache;
mod command_line;
mod every_forge;
mod exclusions;
mod faults;
mod git;
mod gitlab;
mod harness;
mod measure;
mod network;
mod reading;
mod round_trips;
mod safety;
mod sample;
