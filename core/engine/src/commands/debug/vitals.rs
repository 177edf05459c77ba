//! `vitals`. The measures and their thresholds are those of the Core Web Vitals.

use bsk_api::{
    Result,
    text::clip,
    vitals::{LongTask, Measured, Metric, Rating, Vitals},
};
use bsk_driver::probe::{NextFrame, Performance, ReadPerformance, Span};

use crate::{commands::Run, runtime::timings, session::Call};

const MAX_TASKS: usize = 5;

fn metric(value: f64, [good, poor]: [f64; 2], element: Option<&Span>, source: Option<String>) -> Metric {
    let rating = match value {
        _ if value <= good => Rating::Good,
        _ if value <= poor => Rating::NeedsImprovement,
        _ => Rating::Poor,
    };
    Metric { value, rating, element: element.map(|span| span.name.clone()).filter(|name| !name.is_empty()), source }
}

fn total(spans: &[Span]) -> f64 {
    spans.iter().fold(0.0, |sum, span| sum + span.amount)
}

/// A burst of shifts ends after a second without one, and after five in all.
fn worst_burst(mut shifts: &[Span]) -> &[Span] {
    let mut worst = &shifts[..0];
    while let Some(first) = shifts.first() {
        let goes_on = |pair: &&[Span]| pair[1].start - pair[0].start < 1000.0 && pair[1].start - first.start < 5000.0;
        let burst;
        (burst, shifts) = shifts.split_at(1 + shifts.windows(2).take_while(goes_on).count());
        worst = if total(burst) > total(worst) { burst } else { worst };
    }
    worst
}

/// The one that ran longest during a span.
fn script_in<'a>(scripts: &'a [Span], span: &Span) -> Option<&'a Span> {
    let overlap = |own: &Span| (own.start + own.amount).min(span.start + span.amount) - own.start.max(span.start);
    scripts.iter().filter(|own| overlap(own) > 1.0).max_by(|a, b| overlap(a).total_cmp(&overlap(b)))
}

impl Run for Vitals {
    async fn run(self, call: &Call) -> Result<Measured> {
        let (tab, masker) = (call.tab().await?, call.masker());
        // The browser reports on an interaction once its result is on the screen.
        for _ in 0..2 {
            let _ = tab.at_most(timings::BRIEF).ask_top(NextFrame {}).await;
        }
        let mut page: Performance = tab.in_one_document(async || tab.ask_top(ReadPerformance {}).await).await?;
        let url = |url: &str| (!url.is_empty()).then(|| clip(&masker.url(url), 200).into_owned());
        let script = |span: &Span| {
            script_in(&page.scripts, span)
                .map(|own| format!("{} {}", own.name, url(&own.url).unwrap_or_default()).trim().into())
        };
        [&mut page.interactions, &mut page.long_tasks]
            .into_iter()
            .for_each(|all| all.sort_by(|a, b| b.amount.total_cmp(&a.amount)));
        // One in fifty counts as an outlier.
        let slowest = page.interactions.get(page.interaction_count / 50).or(page.interactions.last());
        let burst = worst_burst(&page.shifts);
        let largest_shift = burst.iter().max_by(|a, b| a.amount.total_cmp(&b.amount));
        let mark = |ms: f64| (ms > 0.0).then_some(ms.round() as u64);
        let task = |own: &Span| LongTask { start: own.start as u64, duration: own.amount as u64, script: script(own) };
        Ok(Measured {
            tab_id: tab.id,
            url: url(&tab.page.url()).unwrap_or_default(),
            ttfb: mark(page.first_byte),
            fcp: mark(page.first_paint),
            dom_content_loaded: mark(page.content_loaded),
            load: mark(page.loaded),
            lcp: page
                .largest_paint
                .as_ref()
                .map(|own| metric(own.start.round(), [2500.0, 4000.0], Some(own), url(&own.url))),
            cls: metric((total(burst) * 1000.0).round() / 1000.0, [0.1, 0.25], largest_shift, None),
            inp: slowest.map(|own| metric(own.amount.round(), [200.0, 500.0], Some(own), script(own))),
            long_task_count: page.long_tasks.len(),
            long_task_ms: total(&page.long_tasks) as u64,
            long_tasks: page.long_tasks.iter().take(MAX_TASKS).map(task).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_shift_is_that_of_the_worst_burst() {
        let worst = |shifts: &[(u32, u32)]| {
            let span = |&(start, amount): &(u32, u32)| Span {
                start: start.into(),
                amount: amount.into(),
                name: String::new(),
                url: String::new(),
            };
            total(worst_burst(&Vec::from_iter(shifts.iter().map(span))))
        };
        assert_eq!(worst(&[]), 0.0);
        assert_eq!(worst(&[(0, 3), (1000, 2), (1900, 2), (3000, 1)]), 4.0);
        assert_eq!(worst(&Vec::from_iter((0..10).map(|step| (step * 900, 1)))), 6.0);
    }
}
