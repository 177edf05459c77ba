//! `select` on a widget that is no `<select>`: open its list, find the option, click it, and see that it took.

use std::collections::HashSet;

use bsk_api::{Error, Reason, Ref, Result, Target, act::Selected, text};
use bsk_dom::{Doc, Node, choices};
use bsk_driver::{Input, Stroke, probe::Purpose};

use crate::{
    action::{
        Action,
        keyboard::{deliver_to_focus, strike, strike_chord},
        resolve::label,
    },
    page::{
        survey::{Element, Survey, bind},
        unless_dialog,
    },
    runtime::timings,
};

const MAX_LISTED: usize = 40;

struct Widget<'a> {
    action: &'a Action<'a>,
    target: &'a Target,
    /// The widget by its ref. The target may be the words of its label.
    opener: Target,
    element: Element,
    /// What the page had while the list was closed.
    closed: HashSet<Ref>,
}

/// One look at the list.
struct List {
    options: Vec<choices::Choice>,
    takes_several: bool,
    /// A text field has the focus, so typing may bring more options.
    can_search: bool,
}

impl Widget<'_> {
    async fn survey<T>(&self, read: impl FnOnce(&Doc, Option<Node>) -> T) -> Result<T> {
        let (tab, picked) = (self.action.tab.at_least(timings::ATTEMPT), [self.element.clone()]);
        let doc = Survey { picked: &picked, ..Survey::default() }.take_whole(&tab).await?;
        let found = read(&doc, doc.picked(&self.element.document, 0));
        bind(&tab, &doc).await.map(|()| found)
    }

    async fn list(&self, wanted: &[String]) -> Result<List> {
        self.survey(|doc, _| {
            let nodes = choices::offered(doc, wanted, |node| !self.closed.contains(&node.reference()));
            List {
                takes_several: nodes.iter().any(|node| choices::takes_several(*node)),
                can_search: choices::has_search_focus(doc),
                options: nodes.into_iter().map(choices::Choice::of).collect(),
            }
        })
        .await
    }

    async fn click(&self, target: &Target) -> Result<()> {
        self.action.on(target, Purpose::Pointer, None, async |_, aimed| self.action.plain_click(&aimed).await).await?;
        self.action.settle_again().await
    }

    /// Looks until the list is as wanted, or the page has had its time.
    async fn await_list(&self, wanted: &[String], ms: u64, is_ready: impl Fn(&List) -> bool) -> Result<List> {
        let (tab, end) = (&self.action.tab, self.action.tab.now() + ms);
        loop {
            let list = self.list(wanted).await?;
            if is_ready(&list) || tab.now() >= end || tab.progress.left() == 0 {
                return Ok(list);
            }
            tab.next_change("the list of options", timings::SLOW_POLL).await?;
        }
    }

    async fn open(&self, wanted: &[String]) -> Result<List> {
        let list = self.list(wanted).await?;
        if !list.options.is_empty() {
            return Ok(list);
        }
        self.click(&self.opener).await?;
        let list = self.list(wanted).await?;
        let ms = if list.can_search { timings::SELECT_STATE } else { timings::OPTIONS };
        self.await_list(wanted, ms, |list| !list.options.is_empty()).await
    }

    async fn search(&self, value: &str, wanted: &[String]) -> Result<List> {
        deliver_to_focus(self.action, async |tab, _| {
            strike_chord(tab, "Ctrl+A", "Meta+A").await?;
            // Some lists search on the key's events, so the last character is a real key.
            let (start, last) = value.split_at(value.char_indices().last().map_or(0, |(at, _)| at));
            tab.input([Input::Text(start.into())]).await?;
            strike(tab, &Stroke::typing(last.chars().next().unwrap_or(' '))).await
        })
        .await?;
        self.await_list(wanted, timings::OPTIONS, |list| choices::pick(&list.options, value).is_some()).await?;
        self.action.settle_again().await?;
        self.list(wanted).await
    }

    /// Escape would close the dialog around a list that is closed already.
    async fn close(&self, wanted: &[String]) -> Result<()> {
        let is_open = self.survey(|doc, widget| {
            let is_new = |node: Node| !self.closed.contains(&node.reference());
            choices::is_open(widget, &choices::offered(doc, wanted, is_new))
        });
        if is_open.await? {
            let escape = Stroke::parse("Escape", Default::default())?;
            let (tab, started) = (&self.action.tab, self.action.tab.page.requests.read().started);
            deliver_to_focus(self.action, async |tab, _| strike(tab, &escape).await).await?;
            // A list for several values often saves them once it has closed.
            let has_asked = || tab.page.requests.read().started > started;
            tab.until("a late reaction", tab.now() + timings::LATE_REACTION, has_asked).await?;
            self.action.settle_again().await?;
        }
        Ok(())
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

    /// Gives the option's label, and whether the list takes several.
    async fn choose(&self, value: &str, wanted: &[String]) -> Result<(String, bool)> {
        let opened = self.open(wanted).await?;
        let is_there = choices::pick(&opened.options, value).is_some_and(|own| own.is_named(value));
        let searched = if !is_there && opened.can_search { Some(self.search(value, wanted).await?) } else { None };
        let list = searched.as_ref().filter(|list| !list.options.is_empty()).unwrap_or(&opened);
        let option = match choices::pick(&searched.as_ref().unwrap_or(&opened).options, value) {
            Some(option) if !option.is_disabled => option,
            other => {
                self.close(wanted).await?;
                return Err(self.refusal(
                    value,
                    if other.is_some() { "is disabled" } else { "matches no one option" },
                    list,
                ));
            }
        };
        if !option.is_ticked {
            self.click(&Target::Ref(option.reference)).await?;
        }
        Ok((option.label.clone(), list.takes_several))
    }

    /// As in a `<select multiple>`, the options that are not named are turned off.
    async fn clear_others(&self, labels: &[String]) -> Result<()> {
        let list = self.open(labels).await?;
        for other in list.options.iter().filter(|option| option.is_ticked && !labels.contains(&option.label)) {
            self.open(labels).await?;
            self.click(&Target::Ref(other.reference)).await?;
        }
        Ok(())
    }

    async fn shows(&self, labels: &[String]) -> Result<bool> {
        let (tab, end) = (&self.action.tab, self.action.tab.now() + timings::TOGGLE_STATE);
        loop {
            let shows =
                self.survey(|doc, widget| labels.iter().all(|label| choices::is_shown(doc, widget, label))).await?;
            if shows || tab.now() >= end {
                return Ok(shows);
            }
            tab.next_change("the widget to show the choice", timings::SLOW_POLL).await?;
        }
    }
}

pub async fn select(action: &Action<'_>, target: &Target, element: Element, values: &[String]) -> Result<Selected> {
    let mut widget = Widget { action, target, opener: target.clone(), element, closed: HashSet::new() };
    let opener = |own: Option<Node>| own.map_or(target.clone(), |own| Target::Ref(own.reference()));
    (widget.closed, widget.opener) =
        widget.survey(|doc, own| (choices::while_closed(doc, own, values), opener(own))).await?;
    let documents = action.tab.page.frames.read().documents();
    let has_left = || action.tab.page.frames.read().documents() != documents || action.tab.check().is_err();
    let (mut labels, mut takes_several) = (Vec::new(), false);
    for value in values {
        let (label, several) = widget.choose(value, values).await?;
        labels.push(label);
        takes_several |= several;
    }
    let confirm = async || {
        if takes_several {
            widget.clear_others(&labels).await?;
        }
        let are_ticked = widget
            .list(values)
            .await?
            .options
            .iter()
            .filter(|own| own.is_ticked && labels.contains(&own.label))
            .count()
            == labels.len();
        widget.close(values).await?;
        Ok(are_ticked || has_left() || widget.shows(&labels).await?)
    };
    if !has_left() && unless_dialog(confirm().await)? == Some(false) && !has_left() {
        let message = format!("the option was clicked, but {} does not show it as chosen", label(target));
        return Err(Reason::StateUnchanged.error(message).hint("observe the page"));
    }
    Ok(Selected {
        multiple: takes_several || labels.len() > 1,
        selected_values: labels.clone(),
        selected_labels: labels,
    })
}
