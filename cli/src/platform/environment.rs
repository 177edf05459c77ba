//! Environment variables. An empty one counts as unset.

use std::{
    env,
    path::{Path, PathBuf},
    str::FromStr,
};

use bsk_api::{Error, Result};

pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn variable<T: FromStr<Err: ToString>>(name: &str) -> Result<Option<T>> {
    let Some(text) = env::var(name).ok().filter(|text| !text.is_empty()) else { return Ok(None) };
    text.parse().map(Some).map_err(|why: T::Err| Error::invalid(format!("{name} is {text:?}"), why.to_string()))
}

/// The file that a shell would find for a command.
pub fn on_path(command: impl AsRef<Path>) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(&command))
        .find(|path| path.is_file())
}
