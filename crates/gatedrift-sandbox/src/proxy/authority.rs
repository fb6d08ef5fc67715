//! The throwaway certificate authority with which the proxy opens a trial's HTTPS requests.
//!
//! Its key never leaves this process, and its certificate forbids it to sign for the model's hosts.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::{fs, path};

use gatedrift_archive::Digest;
use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CidrSubnet, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, GeneralSubtree, IsCa, KeyPair, KeyUsagePurpose, NameConstraints,
};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::node;
use crate::dirs::TrialDirs;
use crate::java;
use crate::machine::Machine;
use crate::system::Env;

/// Each names a file that replaces a client's roots, so the file must hold the real ones too.
const ALL_ROOTS: &[&str] = &[
    "SSL_CERT_FILE",
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
];

/// Node and Deno add the first two to their own roots, and npm talks to no real server.
const EXTRA_ROOTS: &[&str] = &["NODE_EXTRA_CA_CERTS", "DENO_CERT", "npm_config_cafile"];

/// Where Debian, Fedora, SUSE and macOS keep the system's roots.
const SYSTEM_ROOTS: &[&str] = &[
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

pub(super) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    servers: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    /// Clients will refuse its certificates for the `excluded` hosts and their subdomains.
    pub(super) fn new<'a>(excluded: impl Iterator<Item = &'a str>) -> io::Result<Self> {
        let subtree = |host: &str| match bare(host).parse() {
            Ok(address) => GeneralSubtree::IpAddress(CidrSubnet::from_addr_prefix(address, 128)),
            Err(_) => GeneralSubtree::DnsName(host.into()),
        };
        let mut params = CertificateParams::default();
        params.distinguished_name = organisation("Development CA");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let excluded_subtrees = excluded.map(subtree).collect();
        params.name_constraints =
            Some(NameConstraints { permitted_subtrees: Vec::new(), excluded_subtrees });
        let issuer = new_key().and_then(|key| CertifiedIssuer::self_signed(params, key));
        Ok(Self { issuer: issuer.map_err(io::Error::other)?, servers: Mutex::default() })
    }

    /// The TLS settings of a server that stands in for `host`.
    pub(super) fn server(&self, host: &str) -> io::Result<Arc<ServerConfig>> {
        let mut servers = self.servers.lock();
        if let Some(server) = servers.get(host) {
            return Ok(server.clone());
        }
        let server = Arc::new(self.issue(host).map_err(io::Error::other)?);
        servers.insert(host.into(), server.clone());
        Ok(server)
    }

    fn issue(&self, host: &str) -> Result<ServerConfig, Box<dyn std::error::Error + Send + Sync>> {
        let mut params = CertificateParams::new([bare(host).to_owned()])?;
        params.distinguished_name = organisation("Development server");
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 refuses a certificate without it.
        params.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        let chain = vec![params.signed_by(&key, &self.issuer)?.der().clone()];
        let builder = ServerConfig::builder_with_provider(crypto());
        let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
        Ok(builder.with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?)
    }

    /// Makes the clients that run with `env` trust this authority, besides what they trusted
    /// before.
    pub(super) fn add_to(
        &self,
        env: &mut Env,
        dirs: &TrialDirs,
        machine: &Machine,
    ) -> io::Result<()> {
        let system = SYSTEM_ROOTS.iter().find(|file| path::Path::new(file).exists());
        let all = env.get(ALL_ROOTS[0]).cloned().or(system.map(|&file| file.into()));
        let extra = env.get(EXTRA_ROOTS[0]).cloned().unwrap_or_default();
        let node_option = node::instead_of_extra_roots(env, machine).filter(|_| all.is_some());
        let has_java = machine.fence.as_ref().is_some_and(|fence| !fence.java_stores.is_empty());
        if let Some(roots) = all.as_ref().filter(|_| has_java && !java::trial_store(dirs).exists())
        {
            fs::write(java::trial_store(dirs), java::trust_store(&self.bundle(roots)))?;
        }
        let mut bundles = HashMap::new();
        for (variables, usual) in [(ALL_ROOTS, all), (EXTRA_ROOTS, Some(extra))] {
            for &variable in variables {
                // Without the real roots, a host could no longer verify its model.
                let Some(roots) = env.get(variable).or(usual.as_ref()).cloned() else { continue };
                if !bundles.contains_key(&roots) {
                    bundles.insert(roots.clone(), self.write_bundle(&roots, dirs)?);
                }
                env.insert(variable.into(), bundles[&roots].clone());
            }
        }
        if let Some((variable, option)) = node_option {
            env.remove(EXTRA_ROOTS[0]);
            env.insert(variable, option);
        }
        Ok(())
    }

    /// The certificates in the file `roots`, and this authority's.
    fn bundle(&self, roots: &str) -> Vec<u8> {
        [&fs::read(roots).unwrap_or_default()[..], b"\n", self.issuer.pem().as_bytes()].concat()
    }

    fn write_bundle(&self, roots: &str, dirs: &TrialDirs) -> io::Result<String> {
        let path = dirs.bin.join(format!(".{}.pem", Digest::of_bytes(roots.as_bytes()).short()));
        match fs::File::create_new(&path) {
            // An earlier turn wrote it.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => file?.write_all(&self.bundle(roots))?,
        }
        Ok(dirs.inside(&path).into())
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum algorithms, which loopback does not need")]
fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Every trial makes one, and rcgen's default curve takes milliseconds.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn organisation(name: &str) -> DistinguishedName {
    let mut subject = DistinguishedName::new();
    subject.push(DnType::OrganizationName, name);
    subject
}

/// An IPv6 address has brackets in a URL, and none in a certificate.
fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use rustls::client::WebPkiServerVerifier;
    use rustls::client::danger::ServerCertVerifier;
    use rustls::pki_types::UnixTime;

    use super::*;

    #[test]
    fn a_client_refuses_what_the_authority_signs_for_the_model_s_hosts() {
        let authority = Authority::new(["model.test", "192.0.2.1"].into_iter()).unwrap();
        let mut roots = rustls::RootCertStore::empty();
        roots.add(authority.issuer.der().clone()).unwrap();
        let client = WebPkiServerVerifier::builder_with_provider(roots.into(), crypto());
        let client = client.build().unwrap();
        let is_trusted = |host: &'static str| {
            let params = CertificateParams::new([host.to_owned()]).unwrap();
            let signed = params.signed_by(&new_key().unwrap(), &authority.issuer).unwrap();
            let name = host.try_into().unwrap();
            client.verify_server_cert(signed.der(), &[], &name, &[], UnixTime::now()).is_ok()
        };
        let hosts = ["other.test", "192.0.2.2", "model.test", "eu.model.test", "192.0.2.1"];
        assert_eq!(hosts.map(is_trusted), [true, true, false, false, false]);
    }
}
