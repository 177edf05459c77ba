//! `select` on a widget that is no `<select>`: open its list, find the option, click it, and see that it took.

use bsk_api::{Error, Reason, Result, Target, act::Selected, text};
use bsk_dom::{
    Doc, Node,
    choices::{self, Choice, Closed},
};
use bsk_driver::{
    Input, Stroke, page_changed,
    probe::{Align, Purpose},
};

use crate::{
    action::{
        Action,
        keyboard::{deliver_to_focus, strike, strike_chord},
        resolve::{self, label},
        reveal,
    },
    page::survey::{Element, Survey, bind},
    runtime::timings,
};

const MAX_LISTED: usize = 40;

struct Widget<'a> {
    action: &'a Action<'a>,
    target: &'a Target,
    /// The widget by its ref. The target may be the words of its label.
    opener: Target,
    element: Element,
    values: &'a [String],
    closed: Closed,
    /// Those of the values that it showed before it was opened.
    held: Vec<&'a String>,
    is_menu_button: bool,
    /// The tab's count of documents at the start.
    documents: u64,
}

/// One look at the list.
struct List {
    options: Vec<Choice>,
    is_there: bool,
    /// It is open, and stays so until it is closed.
    needs_closing: bool,
    takes_several: bool,
    /// A text field has the focus, so typing may bring more options.
    can_search: bool,
}

impl Widget<'_> {
    /// In another document everything would be new, and so pass for an option.
    async fn survey<T>(&self, read: impl for<'d> FnOnce(&'d Doc, Option<Node<'d>>) -> T) -> Result<T> {
        let (tab, picked) = (self.action.tab.at_least(timings::ATTEMPT), [self.element.clone()]);
        let doc = Survey { picked: &picked, ..Survey::default() }.take_whole(&tab).await?;
        if tab.page.frames.read().documents() != self.documents {
            return Err(page_changed());
        }
        let found = read(&doc, doc.picked(&self.element.document, 0));
        bind(&tab, &doc).await.map(|()| found)
    }

    async fn list(&self) -> Result<List> {
        self.survey(|doc, widget| {
            let nodes = choices::offered(doc, widget, self.values, &self.closed);
            List {
                is_there: choices::is_list(&nodes),
                needs_closing: choices::is_open(widget, &nodes),
                takes_several: nodes.iter().any(|node| choices::takes_several(*node)),
                can_search: choices::has_search_focus(doc, widget, &self.closed),
                options: nodes.into_iter().map(Choice::of).collect(),
            }
        })
        .await
    }

    async fn click(&self, target: &Target) -> Result<()> {
        self.action.on(target, Purpose::Pointer, None, async |_, aimed| self.action.plain_click(&aimed).await).await?;
        self.action.settle_again().await
    }

    /// Looks until the list is as wanted, or the page has had its time.
    async fn await_list(&self, ms: u64, is_ready: impl Fn(&List) -> bool) -> Result<List> {
        let (tab, end) = (&self.action.tab, self.action.tab.now() + ms);
        loop {
            let list = self.list().await?;
            if is_ready(&list) || tab.now() >= end || tab.progress.left() == 0 {
                return Ok(list);
            }
            tab.next_change("the list of options", timings::SLOW_POLL).await?;
        }
    }

    async fn open(&self) -> Result<List> {
        let list = self.list().await?;
        if list.is_there {
            return Ok(list);
        }
        self.click(&self.opener).await?;
        let list = self.list().await?;
        let ms = if list.can_search { timings::SELECT_STATE } else { timings::OPTIONS };
        self.await_list(ms, |list| !list.options.is_empty()).await
    }

    async fn search(&self, value: &str) -> Result<List> {
        deliver_to_focus(self.action, async |tab, _| {
            strike_chord(tab, "Ctrl+A", "Meta+A").await?;
            // Some lists search on the key's events, so the last character is a real key.
            let (start, last) = value.split_at(value.char_indices().last().map_or(0, |(at, _)| at));
            tab.input([Input::Text(start.into())]).await?;
            strike(tab, &Stroke::typing(last.chars().next().unwrap_or(' '))).await
        })
        .await?;
        self.await_list(timings::OPTIONS, |list| choices::pick(&list.options, value).is_some()).await?;
        self.action.settle_again().await?;
        self.list().await
    }

    /// A long list may draw only the options in view. Gives the part that has the value, if a later one does.
    async fn scroll_for(&self, value: &str, first: &List) -> Result<Option<List>> {
        let (tab, mut last) = (&self.action.tab, first.options.last().cloned().filter(|_| first.is_there));
        while let Some(end) = last.take().filter(|_| tab.progress.left() > 0) {
            let Ok(element) = resolve::locate(tab, &Target::Ref(end.reference)).await else { break };
            let _ = reveal(tab, &element, Some(Align::Start)).await;
            let has_moved = |list: &List| list.options.last().is_some_and(|own| own.label != end.label);
            let list = self.await_list(timings::SELECT_STATE, has_moved).await?;
            if list.options.iter().any(|own| own.is_named(value)) {
                return Ok(Some(list));
            }
            last = list.options.last().cloned().filter(|_| has_moved(&list));
        }
        Ok(None)
    }

    /// Escape would close the dialog around a list that is closed already.
    async fn close(&self) -> Result<()> {
        let (tab, escape) = (&self.action.tab, Stroke::parse("Escape", Default::default())?);
        if !self.list().await?.needs_closing {
            return Ok(());
        }
        let started = tab.page.requests.read().started;
        deliver_to_focus(self.action, async |tab, _| strike(tab, &escape).await).await?;
        self.action.settle_again().await?;
        // The click on an option may have taken the focus out of the widget.
        if self.list().await?.needs_closing {
            self.click(&self.opener).await?;
        }
        // A list for several values often saves them once it has closed.
        let has_asked = || tab.page.requests.read().started > started;
        tab.until("a late reaction", tab.now() + timings::LATE_REACTION, has_asked).await.map(drop)
    }

    fn refusal(&self, value: &str, problem: &str, list: &List) -> Error {
        let short = |label: &str| text::quote(&text::clip(label, 60));
        let usable = list.options.iter().filter(|option| !option.is_disabled).take(MAX_LISTED);
        let listed =
            usable.map(|option| short(&option.label)).chain((list.options.len() > MAX_LISTED).then(|| "…".into()));
        match Vec::from_iter(listed).join(", ") {
            none if none.is_empty() => Reason::OptionNotFound
                .error(format!("{} was clicked, and shows no option {}", label(self.target), short(value)))
                .hint("observe the page"),
            listed => Reason::OptionNotFound
                .error(format!("the option {} {problem}; the list shows: {listed}", short(value)))
                .hint("give one of these labels"),
        }
    }

    /// Gives the option, and whether the list takes several.
    async fn choose(&self, value: &str) -> Result<(Choice, bool)> {
        let opened = self.open().await?;
        let is_there = choices::pick(&opened.options, value).is_some_and(|own| own.is_named(value));
        let searched = match is_there {
            true => None,
            false if opened.can_search => Some(self.search(value).await?),
            false => self.scroll_for(value, &opened).await?,
        };
        let list = searched.as_ref().filter(|list| !list.options.is_empty()).unwrap_or(&opened);
        let option = match choices::pick(&searched.as_ref().unwrap_or(&opened).options, value) {
            Some(option) if !option.is_disabled => option,
            other => {
                self.close().await?;
                return Err(self.refusal(
                    value,
                    if other.is_some() { "is disabled" } else { "matches no one option" },
                    list,
                ));
            }
        };
        // Some lists call the one option selected that the pointer or the keys are on.
        let is_alone = list.options.iter().filter(|own| own.is_ticked).count() == 1 && list.takes_several;
        if !option.is_ticked || (is_alone && !self.held.iter().any(|held| *held == value)) {
            self.click(&Target::Ref(option.reference)).await?;
        }
        let label =
            if option.is_named(value) && option.label.len() > value.len() { &option.lead } else { &option.label };
        Ok((Choice { label: label.clone(), ..option.clone() }, list.takes_several))
    }

    /// As in a `<select multiple>`, the options that are not named are turned off, if the list ticks the chosen ones.
    async fn clear_others(&self, labels: &[String]) -> Result<()> {
        let list = self.open().await?;
        let is_named = |option: &Choice| labels.iter().any(|label| option.is_named(label));
        let ticks = list.options.iter().filter(|option| option.is_ticked && is_named(option)).count() >= labels.len();
        for other in list.options.iter().filter(|option| ticks && option.is_ticked && !is_named(option)) {
            self.open().await?;
            self.click(&Target::Ref(other.reference)).await?;
        }
        Ok(())
    }

    /// Closes the list, and says whether the widget has taken the options.
    async fn confirm(&self, chosen: &[Choice], takes_several: bool) -> Result<bool> {
        let labels: Vec<_> = chosen.iter().map(|own| own.label.clone()).collect();
        if takes_several {
            self.clear_others(&labels).await?;
        }
        let options = self.list().await?.options;
        let are_ticked = labels.iter().all(|label| options.iter().any(|own| own.is_ticked && own.is_named(label)));
        self.close().await?;
        Ok(are_ticked || self.shows(chosen).await?)
    }

    async fn shows(&self, chosen: &[Choice]) -> Result<bool> {
        let (tab, end) = (
            &self.action.tab,
            self.action.tab.now() + if self.is_menu_button { timings::SELECT_STATE } else { timings::TOGGLE_STATE },
        );
        loop {
            let shows = self.survey(|doc, widget| chosen.iter().all(|own| choices::is_shown(doc, widget, own))).await?;
            if shows || tab.now() >= end {
                return Ok(shows);
            }
            tab.next_change("the widget to show the choice", timings::SLOW_POLL).await?;
        }
    }
}

pub async fn select(action: &Action<'_>, target: &Target, element: Element, values: &[String]) -> Result<Selected> {
    let (documents, closed) = (action.tab.page.frames.read().documents(), Closed::default());
    let mut widget = Widget {
        action,
        target,
        opener: target.clone(),
        element,
        values,
        closed,
        held: Vec::new(),
        is_menu_button: false,
        documents,
    };
    let opener = |own: Option<Node>| own.map_or(target.clone(), |own| Target::Ref(own.reference()));
    let held =
        |own: Option<Node>| values.iter().filter(|value| own.is_some_and(|own| choices::holds(own, value))).collect();
    (widget.closed, widget.opener, widget.held, widget.is_menu_button) = widget
        .survey(|doc, own| {
            (choices::while_closed(doc, own, values), opener(own), held(own), own.is_some_and(choices::is_menu_button))
        })
        .await?;
    let (mut chosen, mut takes_several) = (Vec::new(), false);
    for value in values {
        let (option, several) = widget.choose(value).await?;
        chosen.push(option);
        takes_several |= several;
    }
    match widget.confirm(&chosen, takes_several).await {
        Ok(true) => {}
        Ok(false) if widget.is_menu_button => action.note("the item was clicked; this menu does not show a chosen one"),
        Ok(false) => {
            let message = format!("the option was clicked, but {} does not show it as chosen", label(target));
            return Err(Reason::StateUnchanged.error(message).hint("observe the page"));
        }
        // The choice has led on to a dialog or to another page.
        Err(error) if matches!(error.reason(), Reason::PageChanged | Reason::DialogPending) => {}
        Err(error) => return Err(error),
    }
    let labels: Vec<_> = chosen.into_iter().map(|own| own.label).collect();
    Ok(Selected {
        multiple: takes_several || labels.len() > 1,
        selected_values: labels.clone(),
        selected_labels: labels,
    })
}
