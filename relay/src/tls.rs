//! The port for browsers on other machines.

use std::{io, net::SocketAddr, path::Path, sync::Arc};

use tokio::net::TcpListener;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::{CryptoProvider, ring},
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

pub struct Listener {
    pub(crate) listener: TcpListener,
    pub(crate) tls: TlsAcceptor,
}

#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange, but builds in seconds wherever there is a C compiler"
)]
pub fn provider() -> CryptoProvider {
    ring::default_provider()
}

impl Listener {
    /// Takes the certificate chain and its key as PEM files. Also gives the address that was bound.
    pub async fn bind(address: SocketAddr, chain: &Path, key: &Path) -> io::Result<(SocketAddr, Listener)> {
        let bad = |path: &Path, why| io::Error::other(format!("{}: {why}", path.display()));
        let certificates =
            CertificateDer::pem_file_iter(chain).and_then(Iterator::collect).map_err(|why| bad(chain, why))?;
        let key = PrivateKeyDer::from_pem_file(key).map_err(|why| bad(key, why))?;
        let config = ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(certificates, key))
            .map_err(io::Error::other)?;
        let listener = TcpListener::bind(address).await?;
        Ok((listener.local_addr()?, Listener { listener, tls: Arc::new(config).into() }))
    }
}
