//! Pairing by a code.

use std::{fs, time::Duration};

use bsk_wire::{
    Fault, Header,
    pairing::{Code, Key, Pairing},
};

use crate::support::{Browser, Daemon, OTHER_EXTENSION, SECOND, own_extension};

/// What an extension holds: a code at first, and then the secret that follows it.
#[derive(Clone)]
struct Credentials(Key, String);

impl Credentials {
    fn new_code(daemon: &Daemon, life: Duration) -> Credentials {
        let code: Code = daemon.pairings().new_code(life).unwrap().parse().unwrap();
        Credentials(
            Key { id: code.id(), is_code: true, port: daemon.pairing.port, browser: "far".into() },
            code.secret(),
        )
    }

    fn dialling(&self, port: u16) -> Credentials {
        Credentials(Key { port, ..self.0.clone() }, self.1.clone())
    }

    /// Gives the connection, and the credentials for the next one.
    async fn connect(&self, daemon: &Daemon, origin: &str) -> Result<(Browser, Credentials), Option<Fault>> {
        let (Credentials(key, secret), mut browser) = (self.clone(), daemon.dial(origin).await.unwrap());
        let next = browser.prove(&Pairing { version: 1, port: key.port, secret }, Some(key.clone())).await?;
        browser.announce(&key.browser, &[], false).await;
        Ok((browser, Credentials(Key { is_code: false, ..key }, next)))
    }

    async fn refusal(&self, daemon: &Daemon, origin: &str) -> Option<Fault> {
        self.connect(daemon, origin).await.err().expect("it got in")
    }
}

const LIFE: Duration = Duration::from_secs(600);

#[tokio::test]
async fn a_code_works_once_and_its_pairing_only_for_that_extension() {
    let daemon = Daemon::start().await;
    let code = Credentials::new_code(&daemon, LIFE);
    let (_, paired) = code.connect(&daemon, OTHER_EXTENSION).await.unwrap();
    assert_eq!(code.refusal(&daemon, OTHER_EXTENSION).await, Some(Fault::UnknownKey));
    assert_eq!(Credentials(paired.0.clone(), code.1).refusal(&daemon, OTHER_EXTENSION).await, None);
    assert_eq!(paired.refusal(&daemon, &own_extension()).await, Some(Fault::UnknownKey));
    let _connected = paired.connect(&daemon, OTHER_EXTENSION).await.unwrap();
    assert_eq!(daemon.browsers().await, ["far"]);
}

#[tokio::test]
async fn a_code_lets_in_no_web_page_and_no_extension_without_it() {
    let daemon = Daemon::start().await;
    Credentials::new_code(&daemon, LIFE);
    assert!(daemon.dial("https://example.test").await.is_err());
    let mut other = daemon.dial(OTHER_EXTENSION).await.unwrap();
    assert_eq!(other.prove(&daemon.pairing, None).await, Err(Some(Fault::UnknownKey)));
}

#[tokio::test]
async fn an_expired_code_opens_nothing() {
    let daemon = Daemon::start().await;
    let code = Credentials::new_code(&daemon, Duration::ZERO);
    assert!(daemon.dial(OTHER_EXTENSION).await.is_err());
    assert_eq!(code.refusal(&daemon, &own_extension()).await, Some(Fault::UnknownKey));
}

#[tokio::test]
async fn ten_codes_may_be_tried_in_a_minute() {
    let daemon = Daemon::start().await;
    let code = Credentials::new_code(&daemon, LIFE);
    for _ in 0..10 {
        assert_eq!(Credentials(code.0.clone(), "a guess".into()).refusal(&daemon, OTHER_EXTENSION).await, None);
    }
    daemon.pass(59 * SECOND).await;
    assert_eq!(code.refusal(&daemon, OTHER_EXTENSION).await, Some(Fault::TooManyAttempts));
    daemon.pass(2 * SECOND).await;
    assert!(code.connect(&daemon, OTHER_EXTENSION).await.is_ok());
}

#[tokio::test]
async fn only_a_pairing_made_through_a_tunnel_may_prove_for_another_port() {
    let daemon = Daemon::start().await;
    let tunnel = daemon.pairing.port ^ 1;
    let (_, direct) = Credentials::new_code(&daemon, LIFE).connect(&daemon, OTHER_EXTENSION).await.unwrap();
    assert_eq!(direct.dialling(tunnel).refusal(&daemon, OTHER_EXTENSION).await, None);
    let code = Credentials::new_code(&daemon, LIFE).dialling(tunnel);
    let (_, tunnelled) = code.connect(&daemon, OTHER_EXTENSION).await.unwrap();
    assert!(tunnelled.connect(&daemon, OTHER_EXTENSION).await.is_ok());
    assert_eq!(daemon.pairings().paired().unwrap().len(), 1, "a browser's new pairing replaces its old one");
}

#[tokio::test]
async fn revoking_a_pairing_ends_its_connection_and_no_other() {
    let daemon = Daemon::start().await;
    let (_local, mut caller) = (daemon.browser("local", &[]).await, daemon.caller().await);
    let (mut far, paired) = Credentials::new_code(&daemon, LIFE).connect(&daemon, &own_extension()).await.unwrap();
    assert_eq!(daemon.pairings().revoke(Some("far")).unwrap(), [&*paired.0.id]);
    caller.send(Header::Revoked).await;
    assert_eq!(caller.browsers().await, ["local"]);
    assert_eq!(far.receive().await, None);
    assert_eq!(paired.refusal(&daemon, &own_extension()).await, Some(Fault::UnknownKey));
}

#[tokio::test]
async fn damaged_pairings_are_not_written_over_and_do_not_lock_out_the_unpacked_extension() {
    let daemon = Daemon::start().await;
    let later = r#"{"version":2,"entries":[]}"#;
    fs::write(daemon.file("pairings.json"), later).unwrap();
    assert!(daemon.pairings().new_code(LIFE).unwrap_err().to_string().contains("later version"));
    assert_eq!(fs::read_to_string(daemon.file("pairings.json")).unwrap(), later);
    let _browser = daemon.browser("a", &[]).await;
    assert_eq!(daemon.browsers().await, ["a"]);
}
