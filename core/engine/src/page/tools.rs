//! The tools that a tab's documents offer by WebMCP, and their answers.

use bsk_driver::{PageTool, Token};

use super::Tab;

const MAX_TOOLS: usize = 100;
/// For a tool's name, description and schema together.
const MAX_TOOL_BYTES: usize = 32 << 10;
/// The page may call its tools itself, so an answer is not always to the running command.
const MAX_ANSWERS: usize = 8;

#[derive(Default)]
pub struct Tools {
    pub offered: Vec<PageTool>,
    pub has_dropped: bool,
    answers: Vec<(Token, Result<String, String>)>,
}

impl Tools {
    pub fn add(&mut self, tool: PageTool) {
        self.remove(&tool.frame, &tool.name);
        let size = tool.name.len() + tool.description.len() + tool.input_schema.as_ref().map_or(0, String::len);
        let has_room = self.offered.len() < MAX_TOOLS && size <= MAX_TOOL_BYTES;
        self.has_dropped |= !has_room;
        self.offered.extend(has_room.then_some(tool));
    }

    pub fn remove(&mut self, frame: &str, name: &str) {
        self.offered.retain(|own| own.frame != frame || own.name != name);
    }

    /// Keeps those of the frames that are still there with the same document.
    pub fn keep_frames(&mut self, stays: impl Fn(&str) -> bool) {
        self.offered.retain(|own| stays(&own.frame));
        self.has_dropped &= !self.offered.is_empty();
    }

    pub fn on_answer(&mut self, call: Token, answer: Result<String, String>) {
        self.answers.push((call, answer));
        self.answers.drain(..self.answers.len().saturating_sub(MAX_ANSWERS));
    }

    pub fn answer(&self, call: &Token) -> Option<Result<String, String>> {
        self.answers.iter().find(|(own, _)| own == call).map(|(_, answer)| answer.clone())
    }
}

impl Tab {
    /// Those of the frames that the agent may use, the top one's first.
    pub fn tools(&self) -> Vec<PageTool> {
        let mut tools = self.page.tools.read().offered.clone();
        tools.retain(|tool| self.grant_frame(&tool.frame).is_ok());
        tools.sort_by_key(|tool| tool.frame != self.page.frames.read().top_id);
        tools
    }
}
