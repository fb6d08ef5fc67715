//! DNS inside the fence. Each name gets a loopback address of its own, so a connection shows which
//! name it was meant for. Nothing is resolved outside.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use gatedrift_archive::trace::Event;

use super::reporter::Reporter;

/// The addresses count up from here, far from those that a trial's own servers use.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 77, 0, 1);

const HEADER: usize = 12;
const TYPE_A: u16 = 1;
const NO_SUCH_NAME: u8 = 3;

#[derive(Default)]
pub(super) struct Names(Mutex<Table>);

#[derive(Default)]
struct Table {
    names: Vec<String>,
    addresses: HashMap<String, Ipv4Addr>,
}

impl Names {
    /// The name that was given this address.
    pub(super) fn of(&self, address: IpAddr) -> Option<String> {
        let IpAddr::V4(address) = address else { return None };
        let index = address.to_bits().checked_sub(FIRST_ADDRESS.to_bits())?;
        self.table().names.get(index as usize).cloned()
    }

    /// The name's address, and whether the name is new.
    fn assign(&self, name: &str) -> (Ipv4Addr, bool) {
        let mut table = self.table();
        if let Some(&address) = table.addresses.get(name) {
            return (address, false);
        }
        let address = Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + table.names.len() as u32);
        table.names.push(name.into());
        table.addresses.insert(name.into(), address);
        (address, true)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn bind() -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 53))
}

pub(super) fn serve(socket: UdpSocket, names: Arc<Names>, reporter: Arc<Reporter>) {
    thread::spawn(move || {
        let mut packet = [0; 512];
        while let Ok((length, client)) = socket.recv_from(&mut packet) {
            let Some(query) = Query::parse(&packet[..length]) else { continue };
            let address = match query.name.rsplit('.').next() {
                // A reverse lookup, which servers make of their own address.
                Some("arpa" | "") => None,
                Some("localhost") => Some(Ipv4Addr::LOCALHOST),
                _ => {
                    let (address, is_new) = names.assign(&query.name);
                    let lookup = is_new.then(|| Event::Lookup { name: query.name.clone() });
                    reporter.report(Vec::from_iter(lookup));
                    Some(address)
                }
            };
            let _ = socket.send_to(&query.reply(address), client);
        }
    });
}

/// A DNS query, as RFC 1035 lays it out.
struct Query<'a> {
    id: &'a [u8],
    question: &'a [u8],
    name: String,
    kind: u16,
}

impl<'a> Query<'a> {
    fn parse(packet: &'a [u8]) -> Option<Self> {
        let (mut labels, mut at) = (Vec::new(), HEADER);
        while let length @ 1.. = usize::from(*packet.get(at)?) {
            labels.push(packet.get(at + 1..=at + length)?.escape_ascii().to_string());
            at += 1 + length;
        }
        let kind = u16::from_be_bytes(*packet.get(at + 1..)?.first_chunk()?);
        let (question, name) = (packet.get(HEADER..at + 5)?, labels.join(".").to_lowercase());
        Some(Self { id: &packet[..2], question, name, kind })
    }

    /// A name that exists has only an IPv4 address: other kinds of query get an empty answer.
    fn reply(&self, address: Option<Ipv4Addr>) -> Vec<u8> {
        let code = if address.is_some() { 0 } else { NO_SUCH_NAME };
        let answer = address.filter(|_| self.kind == TYPE_A);
        // An authoritative response with recursion, one question, and one answer or none.
        let header = [0x85, 0x80 | code, 0, 1, 0, answer.is_some().into(), 0, 0, 0, 0];
        let mut reply = [self.id, &header, self.question].concat();
        if let Some(address) = answer {
            // The question's name, type A, class IN, a life of 60 seconds, and four bytes.
            reply.extend([0xc0, HEADER as u8, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4]);
            reply.extend(address.octets());
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUERY: &[u8] = b"\x12\x34\x01\0\0\x01\0\0\0\0\0\0\x03API\x04test\0\0\x01\0\x01";

    #[test]
    fn each_name_keeps_an_address_of_its_own() {
        let names = Names::default();
        let [a, b, again] = ["a.test", "b.test", "a.test"].map(|name| names.assign(name));
        assert_eq!((a.1, b.1, again), (true, true, (a.0, false)));
        assert_eq!(names.of(b.0.into()).as_deref(), Some("b.test"));
        assert_eq!(names.of(Ipv4Addr::LOCALHOST.into()), None);
    }

    #[test]
    fn a_reply_repeats_the_question_and_ends_with_the_address() {
        let query = Query::parse(QUERY).unwrap();
        let reply = query.reply(Some(FIRST_ADDRESS));
        assert_eq!(query.name, "api.test");
        assert_eq!((&reply[..2], &reply[HEADER..QUERY.len()]), (&QUERY[..2], &QUERY[HEADER..]));
        assert!(reply.ends_with(&[127, 77, 0, 1]));
        assert_eq!(query.reply(None)[3] & 0xf, NO_SUCH_NAME);
    }

    #[test]
    fn a_damaged_query_never_panics() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..QUERY.len() {
            assert!(Query::parse(&QUERY[..length]).is_none());
            for _ in 0..100 {
                let mut packet = QUERY.to_vec();
                packet[length] = random.u8(..);
                let reply = Query::parse(&packet).map(|query| query.reply(None));
                assert!(reply.is_none_or(|reply| reply.len() <= packet.len()));
            }
        }
    }
}
