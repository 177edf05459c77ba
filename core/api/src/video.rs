//! Recording a session's tab as a video.

use std::path::PathBuf;

use crate::{Files, Local, Render, TabId, Tool};

params! {
    pub struct Start {}

    pub struct Stop {
        /// Where to save it [default: a new file in the temporary folder]
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub out: Option<PathBuf>,
    }
}

impl Local for Start {
    const TOOL: Option<Tool> = Some(Tool::Screenshot);
}

impl Local for Stop {
    const TOOL: Option<Tool> = Some(Tool::Screenshot);

    fn files(&mut self) -> Files<'_> {
        Files::Receive { out: self.out.as_deref(), extension: "mp4" }
    }
}

data! {
    pub struct Started {
        pub tab_id: TabId,
    }

    pub struct Saved {
        #[serde(default)]
        pub path: String,
        pub byte_size: u64,
        pub duration_ms: u64,
        /// What it lacks, and why.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub gaps: Vec<String>,
    }
}

impl Render for Started {
    fn text(&self, command: &str) -> String {
        format!("{command} ok tab={}", self.tab_id)
    }
}

impl Render for Saved {
    fn text(&self, _: &str) -> String {
        self.path.clone()
    }

    fn shortfall(&self) -> Option<String> {
        (!self.gaps.is_empty()).then(|| format!("the video lacks {}", self.gaps.join(", and ")))
    }

    fn remark(&self) -> Option<String> {
        Some(format!("{:.1} s, {} bytes", self.duration_ms as f64 / 1000.0, self.byte_size))
    }
}
