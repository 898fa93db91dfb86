//! The safe interface, and the steps that all routines share.

#![cfg(feature = "level1")]

mod allocation;
mod graphs;
mod logs;
mod numerics;
mod room;
mod threads;
mod views;
