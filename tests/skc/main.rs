//! The product as a user meets it: the real binary, real mounts and the real embedder.

mod agents;
mod briefs;
mod command_line;
mod conversations;
mod crashes;
mod documents;
mod embedder;
mod facts;
mod files;
mod following;
mod harness;
mod inbox;
mod incremental;
mod layers;
mod llm;
mod models;
mod normal_user;
mod pages;
mod privacy;
mod random_operations;
mod repositories;
mod search;
mod tree;
mod web;
