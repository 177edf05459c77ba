//! The driver's traits, on fake pages.

use bsk_api::{Result, TabId, capture::Emulation, network::Header};
use bsk_driver::{
    Block, Cause, Clock, DocumentId, Evaluation, FrameEvent, FrameId, Handover, Held, Input, Interception, LoadError,
    Mouse, PageEvent, PageTool, Pages, Permit, Presence, Reply, Script, Task, Token, page_changed,
    probe::{Call, Handle},
};

use super::{Page, TOP};
use crate::fake::browser::{Browser, promise};

impl Browser {
    fn page_call(&self, name: &'static str, tab: TabId, work: impl FnOnce(&Page) + 'static) -> Reply {
        self.call(name, move |own| own.tab(tab).map(|_| work(&own.page(tab))))
    }

    fn page_task(&self, name: &'static str, tab: TabId, work: impl FnOnce(&Page) + 'static) -> Task {
        let reply = self.page_call(name, tab, work);
        Box::pin(async { drop(reply.await) })
    }

    pub fn page(&self, tab: TabId) -> Page {
        self.pages.borrow()[&tab].clone()
    }
}

impl Pages for Browser {
    fn open(&self, tab: TabId, permit: Permit) -> Box<dyn bsk_driver::Page> {
        Box::new(Opened { page: self.page(tab), permit })
    }

    fn attach(&self, tab: TabId, emulation: Option<Emulation>, interception: Interception) -> Reply {
        self.page_call("attach", tab, move |page| {
            let mut state = page.state();
            (state.is_attached, state.is_marked, state.emulation, state.interception) =
                (true, true, emulation, interception);
            drop(state);
            page.frame(FrameEvent::Found { parent: None, url: page.url(), is_top: true });
            page.load();
        })
    }

    fn detach(&self, tab: TabId) -> Task {
        self.page_task("detach", tab, |page| page.state().is_attached = false)
    }

    fn release(&self, tab: TabId) -> Task {
        self.page_task("release", tab, |page| {
            page.state().is_marked = false;
            page.end_watch();
        })
    }

    fn revive(&self, tab: TabId, _: Interception) -> Reply {
        self.page_call("revive", tab, |page| page.commit(&page.url()))
    }

    fn intercept(&self, tab: TabId, wanted: Interception) {
        self.page(tab).state().interception = wanted;
    }

    fn await_interception(&self, tab: TabId) -> Task<bool> {
        let answered = self.page_call("await interception", tab, |_| {});
        Box::pin(async { answered.await.is_ok() })
    }

    fn drop_leftovers(&self, tab: TabId) -> Task {
        self.page_task("drop leftovers", tab, |_| {})
    }

    fn hand_over(&self, tab: TabId, _: Handover) -> Task {
        self.page_task("hand over", tab, Page::end_watch)
    }

    /// The person chooses at once.
    fn pick(&self, tab: TabId, _: u64) -> Task<bool> {
        let picked = self.page_call("pick", tab, |_| {});
        Box::pin(async { picked.await.is_ok() })
    }

    fn end_pick(&self, tab: TabId) -> Task {
        self.page_task("end pick", tab, |_| {})
    }

    fn explain_block(&self, tab: TabId, _: &str, why: Block) -> Task {
        self.page_task("explain block", tab, move |page| page.state().log.push(format!("explain {why:?}")))
    }

    fn load_blocked(&self, tab: TabId) -> Task {
        self.page_task("load blocked", tab, |page| page.state().log.push("load blocked".into()))
    }

    fn clear_highlights(&self, tab: TabId) -> Task {
        self.page_task("clear highlights", tab, |_| {})
    }

    fn look_for(&self, tab: TabId, _: Vec<String>, texts: Vec<String>) -> Task<Option<Vec<Presence>>> {
        let texts = texts.iter().map(|text| self.page(tab).state().texts.contains(text)).collect();
        Box::pin(async { Some(vec![Presence { selectors: Vec::new(), texts }]) })
    }
}

struct Opened {
    page: Page,
    permit: Permit,
}

type Answer<T> = Box<dyn FnOnce(Result<T>)>;

impl Opened {
    /// A message that the browser takes by itself, even while the page is held up.
    fn post<T: 'static>(&self, line: String, work: impl FnOnce(&Page, Answer<T>) + 'static) -> Reply<T> {
        let (page, (answer, reply)) = (self.page.clone(), promise());
        match (self.permit)() {
            Err(error) => answer(Err(error)),
            Ok(()) => self.page.browser.clock.post(&self.page.lane, move || {
                page.state().log.push(line);
                let is_attached = page.state().is_attached;
                if is_attached { work(&page, Box::new(answer)) } else { answer(Err(page_changed())) }
            }),
        }
        reply
    }

    fn tell<T: 'static>(&self, line: String, work: impl FnOnce(&Page) -> T + 'static) -> Reply<T> {
        self.post(line, |page, answer| answer(Ok(work(page))))
    }

    /// A message that needs the page's scripts to rest.
    fn run<T: 'static>(&self, line: &str, work: impl FnOnce(&Page, Answer<T>) + 'static) -> Reply<T> {
        self.post(line.into(), |page, answer| page.unless_held_back(Box::new(|page| work(page, answer))))
    }

    fn set_off(&self, line: String, url: String) -> Reply {
        self.tell(line, move |page| {
            let own = page.state().on_navigation.clone();
            own.map_or_else(|| page.go("GET", &url, 5), |work| work(page))
        })
    }
}

impl bsk_driver::Page for Opened {
    fn ping(&self) -> Reply {
        self.run("ping", |_, answer| answer(Ok(())))
    }

    fn origin(&self, _: &str) -> String {
        String::new()
    }

    fn documents(&self) -> Vec<DocumentId> {
        vec![self.page.document_id(TOP)]
    }

    fn document(&self, frame: &str, _: &str) -> Reply<DocumentId> {
        Box::pin(std::future::ready((self.permit)().map(|()| self.page.document_id(frame))))
    }

    fn ask(&self, document: &DocumentId, call: Call) -> Reply<String> {
        let document = document.clone();
        self.run(call.name, move |page, answer| {
            let is_gone = move |page: &Page| page.document_id(&document.frame) != document;
            if is_gone(page) {
                return answer(Err(page_changed()));
            }
            page.answer(call, move |page, value| {
                answer(if is_gone(page) { Err(page_changed()) } else { Ok(value.to_string()) })
            });
        })
    }

    fn introduce_frames(&self, _: &DocumentId, _: Vec<FrameId>) -> Reply {
        Box::pin(async { Ok(()) })
    }

    fn seek_listeners(&self, _: &DocumentId) -> Reply {
        self.run("listeners", |_, answer| answer(Ok(())))
    }

    fn model_text(&self, _: &DocumentId, _: Handle, _: bool) -> Reply<Option<String>> {
        self.tell("model text".into(), |_| None)
    }

    fn hold(&self, _: &DocumentId, _: &Token) -> Reply<Handle> {
        self.tell("hold".into(), |_| 2)
    }

    fn record(&self, _: &DocumentId) -> Reply {
        self.tell("record".into(), |_| ())
    }

    fn measure_for(&self, events: &[Input]) -> Reply {
        if !events.iter().any(|event| matches!(event, Input::Mouse(Mouse::Wheel(..), ..))) {
            return Box::pin(async { Ok(()) });
        }
        let is_leaving = self.page.state().answers.remove("measure").is_some();
        self.post("measure".into(), move |_, answer| answer(if is_leaving { Err(page_changed()) } else { Ok(()) }))
    }

    fn input(&self, events: Vec<Input>) -> Reply {
        self.tell("input".into(), move |page| events.iter().for_each(|event| page.take_input(event)))
    }

    fn take_over_drags(&self, is_on: bool) -> Reply {
        self.tell(format!("drags {is_on}"), |_| ())
    }

    fn answer_dialog(&self, accepted: bool, _: &str) -> Reply {
        self.tell(format!("dialog {accepted}"), move |page| {
            page.emit(PageEvent::DialogClosed { accepted });
            page.unblock();
        })
    }

    fn dismiss_passkeys(&self, _: &DocumentId) -> Reply {
        self.tell("dismiss passkeys".into(), |_| ())
    }

    fn script_context(&self, frame: &str) -> Reply<DocumentId> {
        self.document(frame, "")
    }

    /// The script is a number of milliseconds to take. It gives the time at which it ended.
    fn evaluate(&self, _: &DocumentId, script: Script) -> Reply<Evaluation> {
        self.run("evaluate", move |page, answer| {
            let now = |page: &Page| serde_json::value::to_raw_value(&page.browser.clock.now()).ok();
            page.after(script.source.parse().unwrap(), move |page| answer(Ok(Ok(now(page)))));
        })
    }

    fn emulate(&self, emulation: &Emulation) -> Reply {
        let emulation = emulation.clone();
        self.tell("emulate".into(), |page| page.state().emulation = Some(emulation))
    }

    fn navigate(&self, url: &str) -> Reply<Option<LoadError>> {
        let sent = self.set_off(format!("navigate {url}"), url.into());
        Box::pin(async { sent.await.map(|()| None) })
    }

    fn drop_fragment(&self) -> Reply {
        self.run("drop fragment", |page, answer| {
            let _ = page.browser.edit(page.tab, |tab| tab.url = "about:blank".into());
            page.frame(FrameEvent::MovedWithinDocument { url: page.url() });
            answer(Ok(()))
        })
    }

    fn reload(&self, _: bool) -> Reply {
        self.set_off("reload".into(), self.page.url())
    }

    fn stop_loading(&self) -> Reply {
        self.tell("stop loading".into(), |page| page.state().drops_input = false)
    }

    fn history_entry(&self, _: i64) -> Reply<Option<(Token, String)>> {
        self.tell("history".into(), |_| None)
    }

    fn go_to_entry(&self, _: &Token) -> Reply {
        unimplemented!("no fake page has a history")
    }

    fn screenshot(&self, _: Option<[f64; 4]>, _: bsk_api::capture::Format) -> Reply<Vec<u8>> {
        unimplemented!("pictures are judged in a real browser")
    }

    fn rough_picture(&self) -> Reply<String> {
        self.tell("picture".into(), |_| "jpeg".into())
    }

    fn keep_drawing(&self) -> Reply {
        Box::pin(async { Ok(()) })
    }

    fn is_kept_drawing(&self) -> bool {
        false
    }

    fn start_video(&self) -> Reply<Token> {
        self.tell("start video".into(), |page| Token(page.browser.clock.now().to_string()))
    }

    fn stop_video(&self) -> Reply {
        self.tell("stop video".into(), |_| ())
    }

    fn request_body(&self, _: &Token) -> Reply<Option<Vec<u8>>> {
        unimplemented!("bodies are judged in a real browser")
    }

    fn response_body(&self, _: &Token) -> Reply<Option<Vec<u8>>> {
        unimplemented!("bodies are judged in a real browser")
    }

    fn call_tool(&self, tool: &PageTool, _: &str) -> Reply<Token> {
        let name = tool.name.clone();
        self.tell(format!("call tool {name}"), |_| Token(name))
    }

    fn cancel_tool(&self, call: &Token) -> Reply {
        self.tell(format!("cancel tool {}", call.0), |_| ())
    }

    fn answer(&self, held: &Token, status: u16, _: &[Header], _: &str) -> Reply {
        self.tell(format!("answer {} {status}", held.0), |_| ())
    }

    fn print(&self) -> Reply<Token> {
        self.tell("print".into(), |_| Token::default())
    }

    fn read(&self, _: &Token, _: usize) -> Reply<(Vec<u8>, bool)> {
        self.tell("read".into(), |page| {
            let stream = &mut page.state().stream;
            (stream.pop_front().unwrap_or_default(), stream.is_empty())
        })
    }

    fn close(&self, _: &Token) -> Reply {
        self.tell("close".into(), |_| ())
    }

    fn resume(&self, held: &Token) -> Reply {
        self.tell(format!("resume {}", held.0), |_| ())
    }

    fn park(&self, held: &Held) -> Reply {
        self.tell(format!("park {}", held.token.0), |_| ())
    }

    fn release(&self, parked: &Held) -> Task<bool> {
        let released = self.tell(format!("release {}", parked.token.0), |_| ());
        Box::pin(async { released.await.is_ok() })
    }

    fn abort(&self, held: &Token, _: bool) -> Reply {
        let request = held.0.clone();
        self.tell(format!("abort {request}"), move |page| page.stay(&request, Cause::Aborted))
    }

    fn take_body(&self, _: &Token) -> Reply<Token> {
        self.tell("take body".into(), |_| Token::default())
    }

    fn keep_in_tab(&self, _: &DocumentId, ms: u64) -> Reply {
        self.tell(format!("keep in tab {}", ms > 0), |_| ())
    }
}
