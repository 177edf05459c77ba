//! The terms on which a session holds a tab: as its own, or as a loan.

use bsk_api::{TabId, WindowId};
use serde::{Deserialize, Serialize};

use crate::{origin::Origin, request::LoanTerms};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Held {
    #[serde(rename = "witness")]
    pub target_id: Option<String>,
    pub terms: Terms,
    /// Failed attempts at its present step.
    #[serde(skip)]
    pub failures: u8,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Terms {
    Own(Own),
    Loan(Box<Loan>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Own {
    /// Where it belongs. Found anywhere else, it has been taken by the person. Unknown at first for a page's new tab.
    pub window: Option<WindowId>,
    /// The tab that it has a script handle on.
    pub opener: Option<TabId>,
    pub closing: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Loan {
    pub stage: Stage,
    /// The origin that the person agreed to.
    pub site: String,
    /// Its latest URL, to reopen it by.
    pub url: String,
    pub title: String,
    pub origin: Option<Origin>,
    /// The person closed this very tab, so it is not reopened.
    pub dismissed: bool,
    /// It was reopened, in a window of Chrome's choosing.
    pub displaced: bool,
    /// While it is being reopened, the newest tab from before that.
    pub reopening_after: Option<TabId>,
    /// It stays where the person has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_place: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// In order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Agreed,
    Moving,
    Lent,
    Rehoming,
    Pinning,
    Placing,
    Grouping,
    /// Joining a group moves a tab, so it is placed once more.
    Settling,
    Home,
}

impl Held {
    pub fn own(window: Option<WindowId>, opener: Option<TabId>) -> Held {
        Held { target_id: None, terms: Terms::Own(Own { window, opener, closing: false }), failures: 0 }
    }

    pub fn agreed(site: String, LoanTerms { in_place, reason }: LoanTerms) -> Held {
        let loan = Loan {
            stage: Stage::Agreed,
            site,
            url: String::new(),
            title: String::new(),
            origin: None,
            // In the person's own window, only an agent's doing would call for that.
            dismissed: in_place,
            displaced: false,
            reopening_after: None,
            in_place,
            reason,
        };
        Held { target_id: None, terms: Terms::Loan(Box::new(loan)), failures: 0 }
    }

    pub fn loan(&self) -> Option<&Loan> {
        if let Terms::Loan(loan) = &self.terms { Some(loan) } else { None }
    }

    pub fn loan_mut(&mut self) -> Option<&mut Loan> {
        if let Terms::Loan(loan) = &mut self.terms { Some(loan) } else { None }
    }

    pub fn is_usable(&self) -> bool {
        match &self.terms {
            Terms::Own(own) => !own.closing,
            Terms::Loan(loan) => loan.stage == Stage::Lent,
        }
    }

    pub fn is_closing(&self) -> bool {
        matches!(self.terms, Terms::Own(Own { closing: true, .. }))
    }

    /// Marks an own tab for closing, and a borrowed one for its return.
    pub fn let_go(&mut self) {
        self.failures = 0;
        match &mut self.terms {
            Terms::Own(own) => own.closing = true,
            Terms::Loan(loan) => loan.stage = loan.stage.max(Stage::Rehoming),
        }
    }
}
