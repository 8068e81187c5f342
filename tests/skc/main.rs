//! The product as a user meets it: the real binary, real mounts and the real embedder.

mod command_line;
mod crashes;
mod embedder;
mod files;
mod following;
mod harness;
mod inbox;
mod layers;
mod normal_user;
mod privacy;
mod random_operations;
mod search;
mod tree;
