//! Every cause of an error that a program can tell apart, under the code that it is reported with.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidParams,
    NotFound,
    PermissionDenied,
    Unsupported,
    NoBrowserConnected,
    MultipleBrowsersOnline,
    Cancelled,
    UserAborted,
    CdpFailed,
    Timeout,
    UnknownMethod,
    VersionTooOld,
    /// Also stands for a code from a later version.
    #[serde(other)]
    ProtocolError,
}

impl Code {
    pub fn exit_code(self) -> u8 {
        match self {
            Code::InvalidParams
            | Code::NotFound
            | Code::PermissionDenied
            | Code::Unsupported
            | Code::NoBrowserConnected
            | Code::MultipleBrowsersOnline => 1,
            Code::ProtocolError | Code::Cancelled | Code::UserAborted => 2,
            Code::CdpFailed => 3,
            Code::Timeout => 4,
            Code::UnknownMethod | Code::VersionTooOld => 5,
        }
    }
}

macro_rules! reasons {
    ($($code:ident: [$($reason:ident),* $(,)?])*) => {
        /// JSON has it in snake case, as `data.reason`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
        #[strum(serialize_all = "snake_case")]
        pub enum Reason {
            $($($reason,)*)*
            /// A reason from a later version.
            Unknown,
        }

        impl Reason {
            pub fn code(self) -> Code {
                match self {
                    $($(Reason::$reason)|* => Code::$code,)*
                    Reason::Unknown => Code::ProtocolError,
                }
            }
        }
    };
}

reasons! {
    Cancelled: [
        BorrowDenied, BorrowUnanswered, BorrowWithdrawn, Interrupted, InterruptedByUser, MoveFailed, NothingRecorded,
        TabChanged, TabClosed, TabTakenBack,
    ]
    CdpFailed: [
        BrowserError, CaptureUnstable, ClickLost, CloseFailed, DownloadFailed, FetchFailed, ForeignFrame, InputInterrupted,
        InputUnconfirmed, NavigatedDuringCapture, NavigationAborted, NavigationFailed, NoNavigation, PageChanged,
        TabCrashed, WrongPage,
    ]
    InvalidParams: [
        AmbiguousTarget, BadAddress, BadArgument, BadCode, BadSite, BadTrace, ClipboardEmpty, DropRefused,
        EditUnconfirmed, FileExists, FileTooLarge, FocusLost, HttpError, MissingSecret, NoFileChooser, OptionNotFound,
        PageToolFailed, PageTooLong, PathRewritten, PlainAddress, ScriptThrew, StateUnchanged, TargetNotCheckable, TargetNotFillable,
        TargetNotFocusable, TargetNotSelect, TooManyAttempts, TooManySites, Unreachable, Usage, ValueRejected,
        WrongCode,
    ]
    MultipleBrowsersOnline: [MultipleBrowsers]
    NoBrowserConnected: [LaunchFailed, NoBrowser]
    NotFound: [
        BrowserNotFound, CursorExpired, NoCapture, NoDialog, NoDownload, NoHarness, NoHelpRequest, NoHistory, NoRecording,
        NoBody, NotBorrowed, NoVideo, PageToolNotFound, PairingNotFound, RefNotFound, RequestNotFound, SelectorNotFound, SessionExpired, SessionNotFound, TabNotFound,
        TargetNotFound, WindowNotFound,
    ]
    PermissionDenied: [
        AgentWindowScope, BorrowConflict, BorrowedTab, BrowserBox, CoolDown, DebuggerBarred, DialogPending, ElementCovered, ElementDisabled,
        ElementNotStable, ElementNotVisible, FormResubmission, HelpDisabled, HelpPending, IncognitoTab, NotThePerson,
        PromptPending, ReadOnly, RestrictedTabUrl, RulesUnreadable, SiteBlocked, SiteDenied, SiteNotApproved,
        TabInUse, TooManySessions, TooManyTabs,
        ChangeDenied, ChangeLost, ChangeUnanswered, OutOfScope, ScopeDenied, ScopeRequired, SecretInPage, SecretNotGiven,
        SecretUnsafe, SiteReadOnly,
    ]
    ProtocolError: [
        AlreadyRunning, BadArchive, BadChecksum, BadFrame, BadManifest, BadProgram, BadReply, BadRequest, BadResult,
        BrowserLost, DaemonNotRunning, DaemonUnreachable, FileError, NoHome, PortInUse, RelayLost, ResultTooLarge,
        SettingsUnreadable, SocketsDenied, StartFailed,
    ]
    Timeout: [BrowserSilent, NoReply, PausedByUser, TextNotShown, Timeout]
    UnknownMethod: [UnknownMethod]
    Unsupported: [BrowserTooOld, NoAsset, NoReleaseAddress, NotPdf, PdfBroken, PdfEncrypted, PdfWithoutText]
    UserAborted: [AgentWindowClosed, StoppedByUser]
    VersionTooOld: [VersionTooOld]
}
