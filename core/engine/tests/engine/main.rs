//! The engine over a fake driver, on virtual time: every race, wait and timeout.

mod aiming;
mod boxes;
mod debugging;
mod fake;
mod files;
mod forms;
mod guard;
mod idleness;
mod link;
mod lists;
mod loans;
mod navigation;
mod offers;
mod pauses;
mod person;
mod reports;
mod restarts;
mod sessions;
mod settling;
mod simulation;
mod waits;
