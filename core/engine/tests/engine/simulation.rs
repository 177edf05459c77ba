//! Seeded runs in which agents, pages, the person and the worker all act at random, while every reply takes a random
//! time. Set `BSK_SEED` to repeat one, or `BSK_SEEDS` to run more.

use std::{collections::BTreeSet, env};

use bsk_api::{EffectState, TabId};
use bsk_driver::{PageEvent, SocketEvent};
use fastrand::Rng;
use serde_json::json;

use crate::fake::{Agent, Page, Running, SHOP, World};

fn simulate(run: impl Fn(&World, &mut Rng)) {
    let number = |name| env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    for seed in number("BSK_SEED").map_or(0..number("BSK_SEEDS").unwrap_or(40), |seed| seed..seed + 1) {
        println!("seed {seed}");
        let (world, mut dice) = (World::with_seed(seed), Rng::with_seed(seed));
        world.clock.jitter.set([0, 5, 60, 400][dice.usize(..4)]);
        run(&world, &mut dice);
    }
}

/// Something that a page may do at any moment.
fn disturb(page: &Page, dice: &mut Rng) {
    let (choice, ms) = (dice.u8(..8), dice.u64(..3000));
    page.after(dice.u64(..1500), move |page| match choice {
        0 => page.go("GET", SHOP, ms),
        1 => page.fetch("POST", ms, Page::change),
        2 => page.open_dialog("alert"),
        3 => page.emit(PageEvent::Dropped),
        4 => page.state().verdicts.push_back("miss"),
        5 => {
            page.state().matches = 0;
            page.after(ms, |page| page.state().matches = 1);
        }
        6 => {
            page.block();
            page.after(ms, Page::unblock);
        }
        _ => page.change(),
    });
}

#[test]
fn a_click_lands_once_if_it_succeeds_and_not_at_all_if_it_says_so() {
    simulate(|world, dice| {
        let agent = world.agent();
        for _ in 0..8 {
            (0..dice.u8(..4)).for_each(|_| disturb(&agent.page, dice));
            world.pass(dice.u64(..1500));
            let before = agent.page.state().hits;
            let clicking =
                agent.start("click", json!({ "target": "#go", "timeout": format!("{}ms", dice.u64(..4000)) }));
            if dice.u8(..4) == 0 {
                world.pass(dice.u64(..500));
                clicking.cancel();
            }
            let outcome = clicking.finish();
            world.pass(8000);
            let landed = agent.page.state().hits - before;
            let allowed =
                match outcome.result.as_ref().map_or_else(|error| error.effect_state(), |_| EffectState::Committed) {
                    EffectState::None => 0..=0,
                    EffectState::Committed => 1..=1,
                    EffectState::Unknown => 0..=1,
                };
            assert!(allowed.contains(&landed) && outcome.ms < 30_000, "{landed} landed: {outcome:?}");
        }
    });
}

#[test]
fn no_input_is_sent_in_a_pause_and_each_click_still_lands_as_it_says() {
    simulate(|world, dice| {
        let agent = world.agent();
        for _ in 0..6 {
            (0..dice.u8(..2)).for_each(|_| disturb(&agent.page, dice));
            let before = agent.page.state().hits;
            let clicking = agent.start("click", json!({ "target": "#go", "timeout": "1m" }));
            world.pass(dice.u64(..8) * world.clock.jitter.get().max(2));
            agent.order("pause");
            // What was on its way still arrives.
            world.pass(2 * world.clock.jitter.get());
            let at_the_pause = agent.page.state().hits;
            world.pass(dice.u64(..20_000));
            assert_eq!(agent.page.state().hits, at_the_pause);
            agent.resume("");
            let outcome = clicking.finish();
            world.pass(8000);
            let landed = agent.page.state().hits - before;
            let is_true = match &outcome.result {
                Ok(_) => landed == 1,
                Err(error) => landed <= usize::from(error.effect_state() != EffectState::None),
            };
            assert!(is_true, "{landed} landed: {outcome:?}");
        }
    });
}

#[test]
fn no_key_stays_down() {
    simulate(|world, dice| {
        let agent = world.agent();
        let pressing = agent.start("press", json!({ "key": "Ctrl+k", "hold_ms": dice.u64(..3000) }));
        (0..dice.u8(..3)).for_each(|_| disturb(&agent.page, dice));
        world.pass(dice.u64(..3000));
        match dice.u8(..4) {
            0 => pressing.cancel(),
            1 => world.relay.emit(SocketEvent::Closed),
            2 => agent.order("pause"),
            _ => {}
        }
        world.pass(60_000);
        assert_eq!(agent.page.count("down"), agent.page.count("up"));
    });
}

#[test]
fn no_tab_of_the_persons_is_taken_unasked_or_lost() {
    simulate(|world, dice| {
        let agents: Vec<Agent> = vec![world.agent(), world.agent()];
        let (mut agreed, mut running) = (BTreeSet::<TabId>::new(), Vec::<Running>::new());
        for _ in 0..40 {
            let (agent, tab) = (&agents[dice.usize(..2)], world.theirs[dice.usize(..3)]);
            match dice.u8(..20) {
                0..5 => running.push(agent.start("tab borrow", json!({ "tab": tab, "timeout": "8s" }))),
                5..7 => running.push(agent.start("tab return", json!({ "tab": tab }))),
                7 => running.push(agent.start("tab close", json!({ "tab": tab }))),
                8..10 => running.push(agent.start("click", json!({ "target": "#go", "tab_id": tab, "timeout": "2s" }))),
                10 => running.push(agent.start("tab create", json!({ "url": SHOP }))),
                11 => running.last().into_iter().for_each(Running::cancel),
                12 => {
                    running.clear();
                    world.restart();
                }
                _ => {
                    for (ticket, _) in world.prompts() {
                        let (view, yes) =
                            (world.intend(json!({ "op": "watch", "page": { "prompt": ticket } })), dice.u8(..5) > 0);
                        agreed.extend(view["ok"]["ask"]["tab"].as_i64().filter(|_| yes));
                        world.intend(json!({ "op": "answer", "ticket": ticket, "yes": yes, "note": "" }));
                    }
                }
            }
            world.pass(dice.u64(..20) * world.clock.jitter.get().max(1));
            for tab in world.theirs.into_iter().filter(|tab| !agreed.contains(tab)) {
                let page = world.browser.page(tab);
                assert!(world.tabs_in(world.home).contains(&tab) && page.count("") == 0 && !page.state().is_marked);
            }
        }
        running.iter().for_each(|each| drop(each.finish()));
        world.run("session stop", json!({ "all": true, "timeout": "5m" })).ok();
        world.pass(60_000);
        let left = world.browser.tabs().into_iter().filter(|tab| !tab.url.starts_with("prompt.html"));
        assert_eq!(BTreeSet::from_iter(left.map(|tab| tab.id)), world.theirs.into());
        assert!(world.theirs.map(|tab| world.browser.page(tab)).iter().all(|page| !page.state().is_attached));
    });
}
