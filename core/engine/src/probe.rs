//! The probe: the scripts under `page/`, which report facts from inside a frame.
//!
//! They run in the extension's isolated world, where the page can neither see them nor replace their built-ins.

use std::sync::LazyLock;

use bsk_api::{Reason, Result, text};
use bsk_policy::scope;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    chrome::{Ignored, failed, parse},
    page::{
        Page,
        frames::{FALLBACK_WORLD, World, WorldKind},
        logs::{Exception, RemoteObject},
    },
    tab::{Tab, page_changed},
};

/// How long a frame may take to show its content script's world, before one is made for it.
const WORLD_MS: u64 = 1500;
const MAX_INJECTIONS: usize = 3;
/// Called from inside a press. Unlike an answer, that arrives even if the press makes the document go at once.
pub const HIT_BINDING: &str = "bskHit";

/// In dependency order.
const MODULES: [&str; 18] = [
    include_str!("../page/dom.js"),
    include_str!("../page/refs.js"),
    include_str!("../page/styles.js"),
    include_str!("../page/sight.js"),
    include_str!("../page/icons.js"),
    include_str!("../page/secrets.js"),
    include_str!("../page/undrawn.js"),
    include_str!("../page/editors.js"),
    include_str!("../page/fields.js"),
    include_str!("../page/markup.js"),
    include_str!("../page/watch.js"),
    include_str!("../page/walk.js"),
    include_str!("../page/input.js"),
    include_str!("../page/aim.js"),
    include_str!("../page/files.js"),
    include_str!("../page/capture.js"),
    include_str!("../page/record.js"),
    include_str!("../page/probe.js"),
];

/// The modules as one script: without imports, exports and whole-line comments.
static SOURCE: LazyLock<String> = LazyLock::new(|| {
    let is_code = |line: &&str| match line.split_once("*/") {
        Some((_, rest)) if line.starts_with(['/', '*']) => !rest.is_empty(),
        _ => !["//", "/*", "*"].iter().any(|start| line.starts_with(start)),
    };
    let after_imports = |module: &'static str| module.rsplit_once(".js';\n").map_or(module, |(_, rest)| rest);
    let lines = MODULES.into_iter().flat_map(|module| after_imports(module).lines()).map(str::trim).filter(is_code);
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluation<T> {
    result: Returned<T>,
    exception_details: Option<Exception>,
}

#[derive(Deserialize)]
struct Returned<T> {
    value: Option<T>,
}

fn evaluation(world: &World, expression: String) -> Value {
    json!({ "expression": expression, "uniqueContextId": world.unique_id, "returnByValue": true, "awaitPromise": true, "silent": true })
}

/// The parameters of `Runtime.evaluate` that call one of the probe's functions. Arguments go as JSON, never as code.
pub fn invocation(world: &World, function: &str, arguments: &Value) -> Value {
    evaluation(world, format!("bsk.{function}(...{arguments})"))
}

/// The value in an answer to `Runtime.evaluate`.
pub fn value<T: DeserializeOwned>(answer: &str) -> Result<T> {
    match parse("the probe", answer)? {
        Evaluation { exception_details: Some(thrown), .. } => {
            Err(failed("the probe", &text::clip(&thrown.text(), 200)))
        }
        Evaluation { result: Returned { value: Some(value) }, .. } => Ok(value),
        _ => parse("the probe", "null"),
    }
}

impl<'a> Tab<'a> {
    pub fn probe<T: DeserializeOwned>(
        &self,
        world: &World,
        function: &str,
        arguments: Value,
    ) -> impl Future<Output = Result<T>> + use<'a, T> {
        let sent = self.send_raw(&world.channel, "Runtime.evaluate", invocation(world, function, &arguments));
        async { value(&sent.await?) }
    }

    /// A call whose result is of no interest. It is sent whether or not it is awaited.
    pub fn poke(&self, world: &World, function: &str, arguments: Value) -> impl Future<Output = Result<()>> + use<'a> {
        let sent = self.probe::<Ignored>(world, function, arguments);
        async { sent.await.map(drop) }
    }

    /// Calls one of the probe's functions with a node that DevTools named, then `arguments`.
    pub async fn probe_node<T: DeserializeOwned>(
        &self,
        world: &World,
        node: i64,
        function: &str,
        arguments: Value,
    ) -> Result<T> {
        #[derive(Deserialize)]
        struct Resolved {
            object: RemoteObject,
        }
        let resolve = json!({ "backendNodeId": node, "executionContextId": world.id, "objectGroup": FALLBACK_WORLD });
        let Resolved { object } = self.send_to(&world.channel, "DOM.resolveNode", resolve).await?;
        let declaration = format!("function () {{ return bsk.{function}(this, ...{arguments}) }}");
        let params = json!({ "objectId": object.object_id, "functionDeclaration": declaration, "returnByValue": true });
        let answer = self.send_raw(&world.channel, "Runtime.callFunctionOn", params);
        drop(self.send_raw(&world.channel, "Runtime.releaseObject", json!({ "objectId": object.object_id })));
        value(&answer.await?)
    }

    pub async fn top_frame(&self) -> Result<String> {
        let top = self.until(self.deadline, |page| page.frames.top().map(|_| page.frames.top.clone())).await?;
        top.ok_or_else(|| self.silence())
    }

    pub async fn top_world(&self) -> Result<World> {
        self.world(&self.top_frame().await?).await
    }

    /// Refuses a frame that shows something off limits, whether by its URL or by an inherited origin.
    fn check_frame(&self, frame: &str) -> Result<()> {
        let frames = &self.page.borrow().frames;
        let url = &frames.get(frame).ok_or_else(page_changed)?.url;
        let origin = frames.context(frame, WorldKind::Page).map_or("", |context| &context.origin);
        match (scope::allows_frame(url), scope::allows_origin(origin)) {
            (true, true) => self.call.session().map_or(Ok(()), |session| {
                let policy = self.engine.policy();
                policy.check_site(session, url).and_then(|()| policy.check_site(session, origin))
            }),
            (false, _) => Err(scope::refusal(url)),
            (_, false) => Err(scope::refusal(origin)),
        }
    }

    /// The page's own world in a frame.
    pub async fn page_world(&self, frame: &str) -> Result<World> {
        let find = |page: &Page| page.frames.context(frame, WorldKind::Page).map(|context| context.world.clone());
        if find(&self.page.borrow()).is_none() {
            // A document without scripts gets its context only when somebody asks for one.
            let channel = self.page.borrow().frames.channel_of(frame);
            drop(self.ping(&channel));
        }
        let world = self.until(self.deadline, find).await?.ok_or_else(|| self.silence())?;
        self.check_frame(frame).map(|()| world)
    }

    /// The frame's isolated world, with the probe in it.
    pub async fn world(&self, frame: &str) -> Result<World> {
        let find =
            |page: &Page| page.frames.probe_context(frame).map(|context| (context.world.clone(), context.has_probe));
        self.check()?;
        self.check_frame(frame)?;
        let mut found = find(&self.page.borrow());
        if found.is_none() {
            // Only a content script's world can look into closed shadow roots, so that is tried first.
            let (channel, end) =
                (self.page.borrow().frames.channel_of(frame), self.deadline.min(self.now() + WORLD_MS));
            for _ in 0..MAX_INJECTIONS {
                let injected = async { drop(self.engine.inject_guard(self.id).await) };
                self.engine.race(end, injected, || find(&self.page.borrow()).map(drop)).await;
                if find(&self.page.borrow()).is_none() {
                    // Its announcement may be behind the injection's answer, but is ahead of this one.
                    self.ping(&channel).await?;
                }
                // Right after a navigation, an injection may still go to the document before.
                let page = self.page.borrow();
                let is_web =
                    page.frames.context(frame, WorldKind::Page).is_some_and(|own| own.origin.starts_with("http"));
                if find(&page).is_some() || !is_web || self.now() >= end {
                    break;
                }
            }
            if find(&self.page.borrow()).is_none() {
                let params = json!({ "frameId": frame, "worldName": FALLBACK_WORLD });
                let made = self.send_raw(&channel, "Page.createIsolatedWorld", params).await;
                made.map_err(|error| if error.reason() == Reason::BrowserError { page_changed() } else { error })?;
            }
            found = self.until(self.now() + WORLD_MS, find).await?;
            self.check_frame(frame)?;
        }
        let (world, has_probe) = found.ok_or_else(page_changed)?;
        if !has_probe {
            for name in [HIT_BINDING, crate::mask::FIELDS_BINDING] {
                let binding = json!({ "name": name, "executionContextId": world.id });
                drop(self.send_raw(&world.channel, "Runtime.addBinding", binding));
            }
            // A probe that this session put there before, under an earlier worker or attachment, keeps its refs.
            let owner = self.call.session().map_or("person".into(), |session| session.to_string());
            let script = format!(
                "if (globalThis.bsk?.session !== '{0}') (() => {{\n{1}\ninstall('{0}');\n}})(); true",
                owner, *SOURCE
            );
            value::<bool>(&self.send_raw(&world.channel, "Runtime.evaluate", evaluation(&world, script)).await?)?;
            self.page.borrow_mut().frames.context_mut(&world).ok_or_else(page_changed)?.has_probe = true;
        }
        Ok(world)
    }

    /// Tells a frame's probe which of its elements hold which child frames.
    pub async fn introduce_children(&self, world: &World) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Owner {
            backend_node_id: i64,
        }
        let mut children = self.page.borrow().frames.children(&world.frame);
        if let Some(context) = self.page.borrow_mut().frames.context_mut(world) {
            context.owners.retain(|known| children.contains(known));
            children.retain(|child| !context.owners.contains(child));
        }
        let introduce = async |child: String| {
            let owner: Owner =
                self.send_to(&world.channel, "DOM.getFrameOwner", json!({ "frameId": child })).await.ok()?;
            self.probe_node::<Ignored>(world, owner.backend_node_id, "ownsFrame", json!([child])).await.ok()?;
            Some(self.page.borrow_mut().frames.context_mut(world)?.owners.insert(child))
        };
        futures_util::future::join_all(children.into_iter().map(introduce)).await;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_modules_share_a_top_level_name() {
        let declared = super::MODULES.iter().flat_map(|module| module.lines()).filter_map(|line| {
            let line = line.trim_start_matches("export ").trim_start_matches("async ");
            let rest = ["function* ", "function ", "const ", "let ", "class "]
                .iter()
                .find_map(|word| line.strip_prefix(word))?;
            rest.split(['(', ' ']).next()
        });
        let mut names: Vec<_> = declared.collect();
        names.sort_unstable();
        assert!(names.len() > 100);
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
