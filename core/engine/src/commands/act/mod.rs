//! The commands that send input to a page.

mod combobox;
mod deliveries;
mod dialog;
mod download;
mod editor_part;
mod emulate;
mod fill;
mod forms;
mod keys;
mod pointer;
mod secret;
mod slider;
mod upload;
