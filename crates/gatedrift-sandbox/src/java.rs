//! Java reads no variable that names its roots without printing a notice, so the fence puts another
//! trust store in the place of its own.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::dirs::TrialDirs;
use crate::system::find_program;

/// Where Debian and Fedora keep the store that all their JDKs share.
const SHARED_STORES: [&str; 2] = ["/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts"];

/// The real paths of this machine's trust stores.
pub(crate) fn system_stores(path: &[Utf8PathBuf]) -> BTreeSet<Utf8PathBuf> {
    let java = find_program("java", path).and_then(|java| java.canonicalize_utf8().ok());
    let own = java.and_then(|java| Some(java.parent()?.parent()?.join("lib/security/cacerts")));
    let stores = SHARED_STORES.into_iter().map(Utf8PathBuf::from).chain(own);
    stores.filter_map(|store| store.canonicalize_utf8().ok()).collect()
}

pub(crate) fn trial_store(dirs: &TrialDirs) -> Utf8PathBuf {
    dirs.bin.join(".cacerts")
}

/// The certificates of a PEM bundle in the JKS format, under Java's usual password.
pub(crate) fn trust_store(bundle: &[u8]) -> Vec<u8> {
    const HEADER: [u32; 2] = [0xfeed_feed, 2];
    const TRUSTED_CERTIFICATE: u32 = 2;
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();

    let certificates = Vec::from_iter(CertificateDer::pem_slice_iter(bundle).flatten());
    let header = HEADER.into_iter().chain([certificates.len() as u32]);
    let mut store = Vec::from_iter(header.flat_map(u32::to_be_bytes));
    for (index, certificate) in certificates.iter().enumerate() {
        store.extend(TRUSTED_CERTIFICATE.to_be_bytes());
        store.extend(text(&format!("root-{index}")));
        // The time at which it was added.
        store.extend(0_u64.to_be_bytes());
        store.extend(text("X.509"));
        store.extend((certificate.len() as u32).to_be_bytes());
        store.extend_from_slice(certificate);
    }
    let password = Vec::from_iter("changeit".encode_utf16().flat_map(u16::to_be_bytes));
    let signed = [&password, &b"Mighty Aphrodite"[..], &store].concat();
    store.extend(digest(&SHA1_FOR_LEGACY_USE_ONLY, &signed).as_ref());
    store
}
