//! The skill, as it is installed for each agent harness.

mod copy;
mod harness;

use bsk_api::Result;
use itertools::Itertools;

pub use self::{
    copy::{SkillCopy, State},
    harness::Harness,
};

/// Updates the copies that are still as `bsk` left them, and says how each copy stands.
pub fn sync() -> Vec<(Result<State>, Harness)> {
    let harnesses = Harness::all().unwrap_or_default().into_iter().dedup_by(|a, b| a.skills_dir == b.skills_dir);
    let installed = harnesses.filter(|harness| harness.skill_file().exists());
    installed.map(|harness| (SkillCopy::at(harness.skill_file()).sync(), harness)).collect()
}
