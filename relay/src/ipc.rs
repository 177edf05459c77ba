//! The callers' side: frames with a 32-bit big-endian length before each, over a Unix socket or a named pipe that
//! only this user can open.

use std::{io, path::Path};

use bsk_wire::{Frame, FrameError, MAX_FRAME_BYTES};
use futures_util::{SinkExt, StreamExt};
use interprocess::local_socket::{GenericFilePath, ListenerOptions, tokio as socket, tokio::prelude::*};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::{
    bytes::Bytes,
    codec::{Framed, LengthDelimitedCodec, LengthDelimitedCodecError},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the connection was closed")]
    Closed,
    #[error(transparent)]
    Frame(#[from] FrameError),
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if error.get_ref().is_some_and(|inner| inner.is::<LengthDelimitedCodecError>()) {
            Error::Frame(FrameError::TooLarge)
        } else {
            Error::Io(error)
        }
    }
}

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Sync + Unpin + 'static {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin + 'static> Duplex for T {}

pub struct Connection(Framed<Box<dyn Duplex>, LengthDelimitedCodec>);

impl Connection {
    pub async fn open(path: &Path) -> io::Result<Self> {
        socket::Stream::connect(path.to_fs_name::<GenericFilePath>()?).await.map(Self::new)
    }

    pub(crate) fn new(stream: impl Duplex) -> Self {
        Connection(LengthDelimitedCodec::builder().max_frame_length(MAX_FRAME_BYTES).new_framed(Box::new(stream)))
    }

    pub async fn send(&mut self, frame: impl Into<Frame>) -> Result<(), Error> {
        Ok(self.0.send(Bytes::from(frame.into().encode()?)).await?)
    }

    /// Safe to use in `select!`: a half-read frame is kept for the next call.
    pub async fn receive(&mut self) -> Result<Frame, Error> {
        Ok(Frame::decode(&self.0.next().await.ok_or(Error::Closed)??)?)
    }
}

pub struct Listener(socket::Listener);

impl Listener {
    /// Replaces a socket that a dead process left at `path`, so the caller must hold the lock that guards it.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let options = ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?);
        #[cfg(unix)]
        {
            use std::{fs, os::unix::fs::PermissionsExt};
            let _ = fs::remove_file(path);
            let listener = options.create_tokio()?;
            fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
            Ok(Listener(listener))
        }
        #[cfg(windows)]
        {
            use interprocess::os::windows::{
                local_socket::ListenerOptionsExt, security_descriptor::SecurityDescriptor,
            };
            let owner_only = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
            options.security_descriptor(owner_only).create_tokio().map(Listener)
        }
    }

    pub async fn accept(&self) -> io::Result<Connection> {
        self.0.accept().await.map(Connection::new)
    }
}
