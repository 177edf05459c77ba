//! The one task that moves and closes tabs. It takes the steps that the policy plans, one at a time.

use std::rc::Rc;

use bsk_api::Result;
use bsk_driver::{NEVER, refused};
use bsk_policy::Step;
use futures_util::join;

use super::Services;
use crate::runtime::timings;

pub async fn run(services: Rc<Services>) {
    let runtime = &services.runtime;
    let next_expiry = || runtime.policy().next_deadline().unwrap_or(NEVER);
    loop {
        let expiry = next_expiry();
        let since = runtime.clock.date();
        let left = if expiry == NEVER { NEVER } else { expiry.saturating_sub(since).min(timings::SLEEP_WATCH) };
        runtime.wait(left, || runtime.replan.get() || next_expiry() < expiry).await;
        let overslept = runtime.clock.date().saturating_sub(since.saturating_add(left));
        if overslept > timings::SLEEP_WATCH {
            runtime.note(|policy, now| policy.discount_sleep(now, overslept));
        }
        if next_expiry() <= runtime.clock.date() {
            runtime.decide(|policy, now| policy.tick(now));
        }
        if std::mem::take(&mut *runtime.replan.write()) && !take_step(&services).await {
            runtime.clock.sleep(timings::STEP_RETRY).await;
            runtime.replan.set(true);
        }
    }
}

/// Says whether all went well.
async fn take_step(services: &Services) -> bool {
    let (runtime, mut step) = (&services.runtime, None);
    if runtime.policy().sessions().next().is_some() {
        let Ok(browser) = runtime.tabs.snapshot().await else { return false };
        // The snapshot may be older than the latest wish.
        if runtime.replan.get() {
            return true;
        }
        step = runtime.note(|policy, _| policy.plan(&browser));
    }
    if let Some(Step::Close { tab }) = step {
        services.site_rules.outlast(tab);
        services.pages.end_take_in(tab).await;
    }
    services.pages.release_unheld().await;
    services.pages.follow_handovers().await;
    services.states.forget_ended();
    services.pages.forget_spent_secrets();
    services.pages.forget_ended_routes();
    services.pages.delete_ended_videos();
    let (saved, _) = join!(runtime.save_policy(), services.site_rules.enforce());
    services.prompts.show_badge(services.pages.is_filming());

    let Some(step) = step else { return true };
    let outcome = match (&step, saved) {
        (Step::Take { .. }, Err(unsaved)) => Err(unsaved),
        _ => carry_out(services, &step).await,
    };
    let outcome = outcome.map_err(|error| log::warn!("a step for tab {} failed: {error}", step.tab()));
    runtime.decide(|policy, _| policy.done(&step, outcome));
    outcome.is_ok()
}

/// Gives the id of what the step made, if it made anything.
async fn carry_out(Services { runtime, pages, .. }: &Services, step: &Step) -> Result<i64> {
    let tabs = &runtime.tabs;
    match *step {
        Step::Take { tab, window } => tabs.move_to(tab, window, None).await?,
        Step::Move { tab, window, index } => tabs.move_to(tab, window, index).await?,
        Step::Pin { tab } => tabs.pin(tab).await?,
        Step::OpenWindow { tab, ref shape } => return Ok(tabs.open_window_around(tab, shape).await?.id),
        Step::Reopen { ref url, .. } => return tabs.reopen(url).await,
        Step::Group { tab, ref group, exists: true, .. } => return tabs.join_group(tab, group.id).await,
        Step::Group { tab, window, ref group, .. } => return tabs.make_group(tab, window, group).await,
        Step::AddBlank { window, .. } => return Ok(tabs.create(&runtime.blank_url(), window, None, false).await?.id),
        Step::Close { tab } => match runtime.clock.within(timings::TAB_CLOSE, tabs.close(tab)).await {
            Some(closed) => closed?,
            None => {
                // The browser waits for a stuck page for as long as it is attached.
                pages.detach(&pages.get(tab)).await;
                return Err(refused("to close the tab", "the page does not let go"));
            }
        },
    }
    Ok(0)
}
