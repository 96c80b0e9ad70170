//! Calls over unframed binary Thrift, to the first of several servers that answers.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Mutex;
use std::time::Duration;

use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TInputProtocol, TMessageIdentifier, TMessageType,
    TOutputProtocol,
};

use super::wire::Struct;
use crate::runtime::lock;
use crate::{Error, ErrorKind, Result};

const DEFAULT_PORT: u16 = 9083;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 512 << 20;

pub(super) struct Client {
    /// As `host:port`.
    servers: Vec<String>,
    timeout: Duration,
    /// The server that answered last, and the open connection to it.
    current: Mutex<(usize, Option<BufReader<TcpStream>>)>,
}

impl Client {
    /// `uris` is `thrift://HOST:PORT`, or several of them with commas between.
    pub(super) fn new(uris: &str, timeout: Duration) -> Result<Self> {
        let server = |uri: &str| {
            let uri = url::Url::parse(uri.trim())
                .ok()
                .filter(|uri| uri.scheme() == "thrift")?;
            Some(format!(
                "{}:{}",
                uri.host_str()?,
                uri.port().unwrap_or(DEFAULT_PORT)
            ))
        };
        let servers = uris.split(',').map(server).collect::<Option<_>>();
        let expected = "a metastore is written thrift://HOST:PORT, with commas between several";
        Ok(Self {
            servers: servers.ok_or_else(|| Error::usage(expected))?,
            timeout,
            current: Mutex::default(),
        })
    }

    pub(super) fn address(&self) -> String {
        format!("thrift://{}", self.servers.join(",thrift://"))
    }

    /// Gives the reply, whose field 0 is the result. A declared exception is an error.
    pub(super) fn call(&self, method: &str, arguments: Struct) -> Result<Struct> {
        let reply = self.call_unless(method, arguments, 0)?;
        Ok(reply.expect("field 0 is no exception"))
    }

    /// Like [`call`](Self::call), but the exception in field `expected` gives `None`.
    pub(super) fn call_unless(
        &self,
        method: &str,
        arguments: Struct,
        expected: i16,
    ) -> Result<Option<Struct>> {
        let place = || format!("the metastore {}", self.address());
        let reply = self
            .send(method, &arguments)
            .map_err(|error| error.at(place()))?;
        match reply.0.iter().find(|(id, _)| **id != 0) {
            None => Ok(Some(reply)),
            Some((id, _)) if *id == expected => Ok(None),
            Some((_, exception)) => {
                let message = exception.fields().text(1);
                let first_line = message.lines().next().unwrap_or("no reason given");
                Err(Error::refused(format!(
                    "{} refused {method}: {first_line:.400}",
                    place()
                )))
            }
        }
    }

    /// Every call is idempotent, so one that gets no answer goes to the next server, or to the
    /// same one again, which may only have closed an idle connection.
    fn send(&self, method: &str, arguments: &Struct) -> Result<Struct> {
        let (index, connection) = &mut *lock(&self.current);
        let mut attempts = self.servers.len() + usize::from(connection.is_some());
        loop {
            let reused = connection.is_some();
            let open = connection
                .take()
                .map_or_else(|| self.connect(&self.servers[*index]), Ok);
            let result =
                open.and_then(|mut open| Ok((exchange(&mut open, method, arguments)?, open)));
            attempts -= 1;
            match result {
                Ok((reply, open)) => {
                    *connection = Some(open);
                    return Ok(reply);
                }
                Err(error) if error.kind() != ErrorKind::Storage || attempts == 0 => {
                    return Err(error);
                }
                Err(_) => *index = (*index + usize::from(!reused)) % self.servers.len(),
            }
        }
    }

    fn connect(&self, server: &str) -> Result<BufReader<TcpStream>> {
        let open = || {
            let mut result = Err(io::Error::other("the host has no address"));
            for address in server.to_socket_addrs()? {
                result = result.or_else(|_| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT));
            }
            let stream = result?;
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(self.timeout))?;
            stream.set_write_timeout(Some(self.timeout))?;
            io::Result::Ok(BufReader::new(stream))
        };
        let mut connection =
            open().map_err(|error| Error::storage(format!("cannot connect: {error}")))?;
        // As Hive's client does, so that the directories that the server makes are this user's.
        let identity = Struct::default().with(1, user().as_str()).with(2, &[][..]);
        match exchange(&mut connection, "set_ugi", &identity) {
            // Not every server that speaks this protocol has the call.
            Err(error) if error.kind() != ErrorKind::Refused => Err(error),
            _ => Ok(connection),
        }
    }
}

/// The name that Hadoop would give this user.
pub(super) fn user() -> String {
    let mut names = ["HADOOP_USER_NAME", "USER", "LOGNAME"]
        .into_iter()
        .flat_map(std::env::var);
    names
        .find(|name| !name.is_empty())
        .unwrap_or_else(|| "lakediff".into())
}

/// The error for a server that wants a kind of login that lakediff does not have.
pub(super) fn secured(by: &str) -> Error {
    Error::unsupported(format!(
        "it requires {by}, which lakediff does not speak: \
         name the table by its directory, or compare it on Spark"
    ))
}

pub(super) fn message(method: &str, kind: TMessageType, content: &Struct) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut out = TBinaryOutputProtocol::new(&mut bytes, true);
    let header = out.write_message_begin(&TMessageIdentifier::new(method, kind, 0));
    header
        .and_then(|()| content.write(&mut out))
        .expect("a vector takes any bytes");
    bytes
}

fn exchange(
    connection: &mut BufReader<TcpStream>,
    method: &str,
    arguments: &Struct,
) -> Result<Struct> {
    let request = message(method, TMessageType::Call, arguments);
    let sent = connection.get_mut().write_all(&request);
    match sent.and_then(|()| Ok(connection.fill_buf()?.first().copied())) {
        Ok(Some(0x80)) => {}
        // SASL's statuses BAD and ERROR, and the alert record of TLS.
        Ok(Some(3 | 4)) => return Err(secured("Kerberos or another SASL login")),
        Ok(Some(0x15)) => return Err(secured("TLS")),
        Ok(Some(_)) => return Err(Error::storage("it does not answer in plain binary Thrift")),
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut
            ) =>
        {
            return Err(Error::storage(format!(
                "no answer to {method} in time (see hive.metastore.client.socket.timeout)"
            )));
        }
        Ok(None) | Err(_) => {
            return Err(Error::storage(
                "it closed the connection: it is going down, or it requires Kerberos (SASL) or \
                 TLS, which lakediff does not speak",
            ));
        }
    }
    read_reply(connection, method)
}

pub(super) fn read_reply(wire: impl Read, method: &str) -> Result<Struct> {
    let mut input = TBinaryInputProtocol::new(wire.take(MAX_REPLY_BYTES), true);
    let broken = |error| {
        Error::storage(format!(
            "the reply to {method} is cut off or malformed: {error}"
        ))
    };
    let header = input.read_message_begin().map_err(broken)?;
    let reply = Struct::read(&mut input).map_err(broken)?;
    match header.message_type {
        TMessageType::Reply if header.name == method => Ok(reply),
        _ => Err(Error::refused(format!(
            "{method} failed: {:.400} (lakediff works with Hive 2.3 to 4)",
            reply.text(1)
        ))),
    }
}
