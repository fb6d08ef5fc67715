//! DNS inside the fence. Each name gets a loopback address of its own, so a connection shows which
//! name it was meant for. Nothing is resolved outside.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, UdpSocket};
use std::sync::Arc;
use std::{io, thread};

use gatedrift_archive::trace::Event;
use parking_lot::Mutex;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, RCODE, ResourceRecord, TYPE};

use super::reporter::Reporter;

/// The addresses count up from here, far from those that a trial's own servers use.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 77, 0, 1);

#[derive(Default)]
pub(super) struct Names(Mutex<Table>);

#[derive(Default)]
struct Table {
    names: Vec<String>,
    addresses: HashMap<String, Ipv4Addr>,
}

impl Names {
    /// The name to which this address was assigned.
    pub(super) fn of(&self, address: IpAddr) -> Option<String> {
        let IpAddr::V4(address) = address else { return None };
        let index = address.to_bits().checked_sub(FIRST_ADDRESS.to_bits())?;
        self.0.lock().names.get(index as usize).cloned()
    }

    /// The name's address, and whether the name is new.
    fn assign(&self, name: &str) -> (Ipv4Addr, bool) {
        let mut table = self.0.lock();
        if let Some(&address) = table.addresses.get(name) {
            return (address, false);
        }
        let address = Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + table.names.len() as u32);
        table.names.push(name.into());
        table.addresses.insert(name.into(), address);
        (address, true)
    }
}

pub(super) fn bind() -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 53))
}

pub(super) fn serve(socket: UdpSocket, names: Arc<Names>, reporter: Arc<Reporter>) {
    thread::spawn(move || {
        let mut packet = [0; 512];
        while let Ok((length, client)) = socket.recv_from(&mut packet) {
            let look_up = |name: String| {
                let (address, is_new) = names.assign(&name);
                reporter.report(Vec::from_iter(is_new.then_some(Event::Lookup { name })));
                address
            };
            if let Some(reply) = answer(&packet[..length], look_up) {
                let _ = socket.send_to(&reply, client);
            }
        }
    });
}

/// A name has only an IPv4 address, so other kinds of query get an empty answer.
fn answer(query: &[u8], look_up: impl FnOnce(String) -> Ipv4Addr) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let (question, mut reply) = (query.questions.first()?, Packet::new_reply(query.id()));
    let name = question.qname.to_string().to_lowercase().escape_default().to_string();
    let address = match name.rsplit('.').next() {
        // A reverse lookup, which servers make of their own address.
        Some("arpa" | "") => None,
        Some("localhost") => Some(Ipv4Addr::LOCALHOST),
        _ => Some(look_up(name)),
    };
    reply.set_flags(PacketFlag::AUTHORITATIVE_ANSWER | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());
    *reply.rcode_mut() = if address.is_some() { RCODE::NoError } else { RCODE::NameError };
    let record = address.filter(|_| question.qtype == TYPE::A.into()).map(|address| {
        ResourceRecord::new(question.qname.clone(), CLASS::IN, 60, RData::A(address.into()))
    });
    reply.answers.extend(record);
    reply.build_bytes_vec_compressed().ok()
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
        let look_up = |name| {
            assert_eq!(name, "api.test");
            FIRST_ADDRESS
        };
        let reply = answer(QUERY, look_up).unwrap();
        assert_eq!((&reply[..2], &reply[12..QUERY.len()]), (&QUERY[..2], &QUERY[12..]));
        assert!(reply.ends_with(&[127, 77, 0, 1]));
        let reverse = [&QUERY[..17], b"arpa", &QUERY[21..]].concat();
        assert_eq!(answer(&reverse, look_up).unwrap()[3] & 0xf, RCODE::NameError as u8);
    }

    #[test]
    fn a_damaged_query_never_panics() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..QUERY.len() {
            assert!(answer(&QUERY[..length], |_| FIRST_ADDRESS).is_none());
            for _ in 0..100 {
                let mut packet = QUERY.to_vec();
                packet[length] = random.u8(..);
                let reply = answer(&packet, |_| FIRST_ADDRESS);
                assert!(reply.is_none_or(|reply| reply.len() <= 2 * packet.len()));
            }
        }
    }
}
