//! `lakediff diff`, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod cases;
mod cluster;
mod large;
mod model;
mod output;
mod patterns;
mod relaxations;
mod suite;
mod tables;
