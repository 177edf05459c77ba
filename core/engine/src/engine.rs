//! The engine's state, and the one way in which its tasks wait.

use std::{
    cell::{Cell, Ref, RefCell},
    collections::{HashMap, VecDeque},
    future::{pending, poll_fn},
    pin::pin,
    rc::Rc,
    task::{Poll, Waker},
};

use bsk_api::{SessionId, TabId};
use bsk_policy::Policy;
use futures_util::lock::Mutex;

use crate::{
    About, Host, Task, act::Clipboard, activity::Log, link::Link, mask::Secrets, page::Page, record::Recording,
    sites::Fence, store::Store, ui::Ui,
};

pub const NEVER: u64 = u64::MAX;

pub struct Engine {
    pub(crate) host: Box<dyn Host>,
    pub(crate) about: About,
    pub(crate) policy: RefCell<Policy>,
    /// Set when the policy or the browser has changed in a way that the keeper should look at.
    pub(crate) replan: Cell<bool>,
    pub(crate) store: RefCell<Store>,
    pub(crate) link: RefCell<Link>,
    pub(crate) pages: RefCell<HashMap<TabId, Rc<RefCell<Page>>>>,
    pub(crate) desks: RefCell<HashMap<SessionId, Desk>>,
    pub(crate) ui: RefCell<Ui>,
    pub(crate) fence: RefCell<Fence>,
    pub(crate) activity: RefCell<Log>,
    pub(crate) recording: RefCell<Recording>,
    /// Held while a change of the person's is stored, since the next one starts from its result.
    pub(crate) storing: Mutex<()>,
    waiters: RefCell<Vec<Waker>>,
}

/// What a session keeps in memory.
#[derive(Default)]
pub(crate) struct Desk {
    /// The commands that wait their turn, the running one first.
    pub queue: VecDeque<u64>,
    /// The last ref given out.
    pub refs: Rc<Cell<u32>>,
    pub clipboard: Clipboard,
    pub secrets: Rc<RefCell<Secrets>>,
}

impl Engine {
    /// Restores what was saved and starts looking for the relay. Events must be held back until this is done.
    pub async fn start(host: Box<dyn Host>) -> Rc<Engine> {
        let engine = Rc::new(Engine {
            about: host.about(),
            host,
            policy: RefCell::default(),
            replan: Cell::new(true),
            store: RefCell::default(),
            link: RefCell::default(),
            pages: RefCell::default(),
            desks: RefCell::default(),
            ui: RefCell::default(),
            fence: RefCell::default(),
            activity: RefCell::default(),
            recording: RefCell::default(),
            storing: Mutex::default(),
            waiters: RefCell::default(),
        });
        engine.restore().await;
        engine.spawn(async |engine| engine.keep().await);
        engine.spawn(async |engine| engine.stay_connected().await);
        engine
    }

    pub(crate) fn now(&self) -> u64 {
        self.host.now()
    }

    pub(crate) fn random<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        self.host.random(&mut bytes);
        bytes
    }

    pub(crate) fn spawn(self: &Rc<Self>, task: impl AsyncFnOnce(Rc<Engine>) + 'static) {
        let engine = self.clone();
        self.host.spawn(Box::pin(async move { task(engine).await }));
    }

    pub(crate) fn policy(&self) -> Ref<'_, Policy> {
        self.policy.borrow()
    }

    /// Changes the policy and has the keeper act on it.
    pub(crate) fn decide<T>(&self, change: impl FnOnce(&mut Policy, u64) -> T) -> T {
        let result = change(&mut self.policy.borrow_mut(), self.now());
        self.log_consents();
        self.replan.set(true);
        self.notify();
        result
    }

    pub(crate) fn desk<T>(&self, session: SessionId, use_it: impl FnOnce(&mut Desk) -> T) -> T {
        use_it(self.desks.borrow_mut().entry(session).or_default())
    }

    /// Has every waiting task look again. Call it after any change that one may be waiting for.
    pub(crate) fn notify(&self) {
        self.waiters.take().into_iter().for_each(Waker::wake);
    }

    /// Waits for `work`, unless `check` gives an answer or the deadline passes first.
    pub(crate) async fn race<T>(
        &self,
        deadline: u64,
        work: impl Future<Output = T>,
        mut check: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        let mut work = pin!(work);
        let mut timer: Option<Task> = None;
        poll_fn(|context| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Some(done));
            }
            if let Some(answer) = check() {
                return Poll::Ready(Some(answer));
            }
            // A timer may fire a little before the clock gets there, and is then set again.
            while let Some(left) = (deadline != NEVER).then(|| deadline.saturating_sub(self.now())) {
                if left == 0 {
                    return Poll::Ready(None);
                }
                if timer.get_or_insert_with(|| self.host.sleep(left)).as_mut().poll(context).is_pending() {
                    break;
                }
                timer = None;
            }
            let mut waiters = self.waiters.borrow_mut();
            if !waiters.iter().any(|waiter| waiter.will_wake(context.waker())) {
                waiters.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await
    }

    pub(crate) async fn until<T>(&self, deadline: u64, check: impl FnMut() -> Option<T>) -> Option<T> {
        self.race(deadline, pending(), check).await
    }

    pub(crate) async fn within<T>(&self, ms: u64, work: impl Future<Output = T>) -> Option<T> {
        self.race(self.now() + ms, work, || None).await
    }
}
