//! How fast a page has loaded and answered.

use std::fmt::Write;

use crate::{Local, Render, TabId, text};

params! {
    pub struct Vitals {}
}

impl Local for Vitals {}

words! {
    pub enum Rating { Good = "good", NeedsImprovement = "needs-improvement", Poor = "poor" }
}

data! {
    /// Of the top document, since it began to load. Times are in milliseconds, and what has not happened is left out.
    pub struct Measured {
        pub tab_id: TabId,
        pub url: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub ttfb: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub fcp: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub dom_content_loaded: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub load: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub lcp: Option<Metric>,
        pub cls: Metric,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub inp: Option<Metric>,
        pub long_task_count: usize,
        pub long_task_ms: u64,
        /// The longest five.
        pub long_tasks: Vec<LongTask>,
    }

    pub struct Metric {
        pub value: f64,
        pub rating: Rating,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub element: Option<String>,
        /// The image of an LCP, or the script that held up an interaction.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub source: Option<String>,
    }

    pub struct LongTask {
        pub start: u64,
        pub duration: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub script: Option<String>,
    }
}

fn named(label: &str, name: &Option<String>) -> String {
    name.as_ref().map(|name| format!(" {label}={}", text::quote(name))).unwrap_or_default()
}

impl Metric {
    fn line(&self, unit: &str) -> String {
        format!(
            "{}{unit} {}{}{}",
            self.value,
            self.rating,
            named("element", &self.element),
            named("source", &self.source)
        )
    }
}

impl Render for Measured {
    fn text(&self, command: &str) -> String {
        let mut out = format!("{command} tab={} url={}\nload:", self.tab_id, text::word(&self.url));
        let marks = [
            ("ttfb", self.ttfb),
            ("fcp", self.fcp),
            ("dom_content_loaded", self.dom_content_loaded),
            ("load", self.load),
        ];
        out.extend(marks.map(|(name, ms)| ms.map_or(format!(" {name}=none"), |ms| format!(" {name}={ms}ms"))));
        let or =
            |metric: &Option<Metric>, why: &str| metric.as_ref().map_or(format!("none ({why})"), |own| own.line("ms"));
        let (lcp, inp) = (or(&self.lcp, "nothing was painted in sight"), or(&self.inp, "no click or key yet"));
        let _ = write!(out, "\nLCP: {lcp}\nCLS: {}\nINP: {inp}", self.cls.line(""));
        let _ = write!(out, "\nlong tasks: {}, {}ms in all", self.long_task_count, self.long_task_ms);
        let line =
            |task: &LongTask| format!("\n  {}ms at {}ms{}", task.duration, task.start, named("script", &task.script));
        out + &String::from_iter(self.long_tasks.iter().map(line))
    }
}
