//! `fill` on an ARIA slider, which takes no text and is moved with its keys.

use bsk_api::{Reason, Result, act::Filled};
use bsk_driver::{Stroke, probe};

use crate::{
    action::{fields::Field, keyboard::strike},
    page::Tab,
    runtime::timings,
};

const MAX_STROKES: usize = 2000;
/// With more of the small steps to go, the large ones are tried.
const MANY_STEPS: f64 = 10.0;

fn place(facts: &probe::Field) -> f64 {
    facts.range.map_or(0.0, |[_, now, _]| now)
}

/// The number to move to, or an error before anything is touched.
pub fn goal(facts: &probe::Field, value: &str) -> Result<f64> {
    let [least, _, most] = facts.range.unwrap_or_default();
    value.trim().parse().ok().filter(|goal| (least..=most).contains(goal)).ok_or_else(|| {
        Reason::ValueRejected
            .error("the slider does not take that value")
            .hint(format!("give a number from {least} to {most}"))
    })
}

/// Gives where the slider is after the key, unless the page has gone on to something else.
async fn press(tab: &Tab, field: &Field, key: &str, from: f64) -> Result<Option<f64>> {
    strike(tab, &Stroke::parse(key, Default::default())?).await?;
    let after = field.verify(tab, timings::SELECT_STATE, |facts| place(facts) != from).await?;
    Ok(after.map(|after| place(&after.facts)))
}

/// Only the page knows how far a key moves it, and which way, so each is measured as it is used.
pub async fn slide(tab: &Tab, field: &Field, goal: f64) -> Result<f64> {
    let (mut now, mut is_mirrored) = (place(&field.facts), false);
    let (mut step, mut leap) = (None::<f64>, None::<f64>);
    for strokes in 0..MAX_STROKES {
        let gap = (goal - now).abs();
        if gap <= step.map_or(0.0, |step| step / 2.0) {
            break;
        }
        let leaps = leap.map_or(step.is_some_and(|step| gap > MANY_STEPS * step), |leap| leap > 0.0 && gap >= leap);
        let key = match (leaps, goal > now) {
            (true, is_up) => {
                if is_up {
                    "PageUp"
                } else {
                    "PageDown"
                }
            }
            (false, is_up) => {
                if is_up != is_mirrored {
                    "ArrowRight"
                } else {
                    "ArrowLeft"
                }
            }
        };
        let Some(after) = press(tab, field, key, now).await? else { break };
        let (moved, is_towards) = ((after - now).abs(), after != now && (after > now) == (goal > now));
        now = after;
        match (leaps, is_towards) {
            (true, _) => leap = Some(if is_towards { moved } else { 0.0 }),
            (false, true) => step = Some(moved),
            (false, false) if strokes == 0 => is_mirrored = true,
            (false, false) => break,
        }
    }
    Ok(now)
}

pub fn outcome(field: &Field, goal: f64, reached: f64) -> Result<Filled> {
    let (shown, is_exact) = (reached.to_string(), (reached - goal).abs() < 1e-9);
    if !is_exact && reached == place(&field.facts) {
        let refusal = Reason::ValueRejected.error(format!("the slider stays at {shown}"));
        return Err(refusal.hint("give a value on one of its steps, or use `bsk drag --by X,Y`"));
    }
    Ok(Filled { value_length: shown.len(), actual_value: (!is_exact).then_some(shown) })
}
