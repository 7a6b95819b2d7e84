//! The part of the `wasip2` bindings that the forge source uses. A closure answers each request at
//! once, and waiting only moves a clock.

#![allow(clippy::result_unit_err, reason = "the signatures are WASI's")]

use std::cell::{Cell, RefCell};

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

#[derive(Default)]
pub struct Sent {
    pub authority: String,
    pub target: String,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

type Server = Box<dyn FnMut(&Sent) -> Reply>;

thread_local! {
    static SERVER: RefCell<Option<Server>> = const { RefCell::new(None) };
    static NANOSECONDS: Cell<u64> = const { Cell::new(0) };
}

pub fn serve(server: impl FnMut(&Sent) -> Reply + 'static) {
    SERVER.set(Some(Box::new(server)));
    NANOSECONDS.set(0);
}

pub mod clocks {
    pub mod monotonic_clock {
        pub fn now() -> u64 {
            crate::NANOSECONDS.get()
        }

        pub fn subscribe_duration(nanoseconds: u64) -> crate::io::poll::Pollable {
            crate::NANOSECONDS.set(now() + nanoseconds);
            crate::io::poll::Pollable
        }
    }

    pub mod wall_clock {
        pub struct Datetime {
            pub seconds: u64,
        }

        pub fn now() -> Datetime {
            Datetime { seconds: 1_800_000_000 }
        }
    }
}

pub mod io {
    pub mod poll {
        pub struct Pollable;

        impl Pollable {
            pub fn ready(&self) -> bool {
                true
            }

            pub fn block(&self) {}
        }

        pub fn poll(_pollables: &[&Pollable]) {}
    }

    pub mod streams {
        use std::cell::RefCell;
        use std::collections::VecDeque;

        pub enum StreamError {
            Closed,
            LastOperationFailed,
        }

        pub struct InputStream(pub(crate) RefCell<VecDeque<u8>>);

        impl InputStream {
            pub fn read(&self, max_bytes: u64) -> Result<Vec<u8>, StreamError> {
                let mut rest = self.0.borrow_mut();
                let length = rest.len().min(max_bytes as usize);
                if rest.is_empty() { Err(StreamError::Closed) } else { Ok(rest.drain(..length).collect()) }
            }

            pub fn subscribe(&self) -> super::poll::Pollable {
                super::poll::Pollable
            }
        }
    }
}

pub mod http {
    pub mod outgoing_handler {
        use super::types::{ErrorCode, FutureResponse, OutgoingRequest};

        pub fn handle(request: OutgoingRequest, _options: Option<()>) -> Result<FutureResponse, ErrorCode> {
            Ok(FutureResponse(request.0, Default::default()))
        }
    }

    pub mod types {
        use std::cell::{OnceCell, RefCell};
        use std::io::Write;
        use std::rc::Rc;

        use crate::io::poll::Pollable;
        use crate::io::streams::InputStream;
        use crate::{Reply, Sent};

        #[derive(Debug)]
        pub enum ErrorCode {
            ConnectionTerminated,
            ConnectionTimeout,
            ConnectionReadTimeout,
            HttpRequestDenied,
            DestinationIpProhibited,
            TlsCertificateError,
            TlsProtocolError,
            TlsAlertReceived(()),
        }

        pub enum Method {
            Get,
            Post,
        }

        pub enum Scheme {
            Http,
            Https,
        }

        pub struct Fields(Vec<(String, Vec<u8>)>);

        impl Fields {
            pub fn from_list(list: &[(String, Vec<u8>)]) -> Result<Self, ()> {
                Ok(Self(list.to_vec()))
            }

            pub fn entries(&self) -> Vec<(String, Vec<u8>)> {
                self.0.clone()
            }
        }

        pub struct OutgoingRequest(pub(crate) Rc<RefCell<Sent>>);

        impl OutgoingRequest {
            pub fn new(headers: Fields) -> Self {
                Self(Rc::new(RefCell::new(Sent { headers: headers.0, ..Sent::default() })))
            }

            pub fn set_method(&self, _method: &Method) -> Result<(), ()> {
                Ok(())
            }

            pub fn set_scheme(&self, _scheme: Option<&Scheme>) -> Result<(), ()> {
                Ok(())
            }

            pub fn set_authority(&self, authority: Option<&str>) -> Result<(), ()> {
                authority.map(|authority| self.0.borrow_mut().authority = authority.into()).ok_or(())
            }

            pub fn set_path_with_query(&self, target: Option<&str>) -> Result<(), ()> {
                target.map(|target| self.0.borrow_mut().target = target.into()).ok_or(())
            }

            pub fn body(&self) -> Result<OutgoingBody, ()> {
                Ok(OutgoingBody(self.0.clone()))
            }
        }

        /// Serves as its own stream.
        pub struct OutgoingBody(Rc<RefCell<Sent>>);

        impl Write for OutgoingBody {
            fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
                self.0.borrow_mut().body.write(bytes)
            }

            fn flush(&mut self) -> std::io::Result<()> {
                Ok(())
            }
        }

        impl OutgoingBody {
            pub fn write(&self) -> Result<Self, ()> {
                Ok(Self(self.0.clone()))
            }

            pub fn finish(_body: Self, _trailers: Option<Fields>) -> Result<(), ()> {
                Ok(())
            }
        }

        /// The server is asked only now, since a request's body is written after it is sent.
        pub struct FutureResponse(pub(crate) Rc<RefCell<Sent>>, pub(crate) OnceCell<Option<Reply>>);

        impl FutureResponse {
            pub fn subscribe(&self) -> Pollable {
                Pollable
            }

            pub fn get(&self) -> Option<Result<Result<IncomingResponse, ErrorCode>, ()>> {
                let ask = || crate::SERVER.with_borrow_mut(|server| Some(server.as_mut()?(&self.0.borrow())));
                let reply = self.1.get_or_init(ask).clone().filter(|reply| reply.status != 0);
                Some(Ok(reply.map(IncomingResponse).ok_or(ErrorCode::ConnectionTerminated)))
            }
        }

        /// Serves as its own body.
        #[derive(Clone)]
        pub struct IncomingResponse(pub(crate) Reply);

        pub type IncomingBody = IncomingResponse;

        impl IncomingResponse {
            pub fn status(&self) -> u16 {
                self.0.status
            }

            pub fn headers(&self) -> Fields {
                Fields(self.0.headers.clone())
            }

            pub fn consume(&self) -> Result<IncomingBody, ()> {
                Ok(self.clone())
            }

            pub fn stream(&self) -> Result<InputStream, ()> {
                Ok(InputStream(RefCell::new(self.0.body.clone().into())))
            }
        }
    }
}
