//! Which servers' certificates are trusted: those that git would trust here.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use repo_reader_local::fs::Disk;
use repo_reader_local::git::GitDirectory;
use repo_reader_remote::Address;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use rustls_platform_verifier::Verifier as PlatformVerifier;
use webpki::{EndEntityCert, KeyUsage};

/// The file of certificates that git would use for this address, as git-config(1) has `http.sslCAInfo`.
pub(super) fn file_for(address: &Address) -> Option<PathBuf> {
    // No repository has a say. The program is no directory, so only the system's and the user's settings are found.
    static GIT: LazyLock<Option<GitDirectory>> =
        LazyLock::new(|| Some(GitDirectory::at(Arc::new(Disk), env::current_exe().ok()?)));
    if let Some(path) = env::var_os("GIT_SSL_CAINFO").filter(|path| !path.is_empty()) {
        return Some(path.into());
    }
    let config = GIT.as_ref()?.config();
    let if_it_applies = |url: &str| {
        let rest = address.below(&Address::parse(url.trim_end_matches('/'))?)?;
        Some((rest.len(), config.get(&format!("http.{url}.sslcainfo"))?))
    };
    let nearest = config.subsections("http").into_iter().filter_map(if_it_applies).min();
    let path = nearest.map(|(_, path)| path).or(config.get("http.sslcainfo"))?;
    path.strip_prefix("~/").map_or(Some(path.into()), |rest| Some(env::home_dir()?.join(rest)))
}

/// Trusts the system's certificates, and those in `file`. None if there are none at all.
pub(super) fn tls_config(file: Option<&Path>) -> Option<ClientConfig> {
    let unreadable = |error| tracing::warn!("cannot read git's certificates in {file:?}: {error}");
    let read = |file| CertificateDer::pem_file_iter(file).and_then(Iterator::collect).map_err(unreadable).ok();
    let named: Vec<_> = file.and_then(read).unwrap_or_default();
    let provider = CryptoProvider::get_default()?;
    let platform = PlatformVerifier::new_with_extra_roots(named.clone(), provider.clone()).ok()?;
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions().ok()?;
    Some(
        builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier { platform, named }))
            .with_no_client_auth(),
    )
}

/// The platform's verifier refuses a server that shows an authority's own certificate, which is what
/// `openssl req -x509` makes. Like curl, this one takes it if that very certificate is trusted.
#[derive(Debug)]
struct Verifier {
    platform: PlatformVerifier,
    named: Vec<CertificateDer<'static>>,
}

impl Verifier {
    fn is_trusted_authority(&self, certificate: &CertificateDer<'_>, name: &ServerName<'_>, now: UnixTime) -> bool {
        let Ok(parsed) = EndEntityCert::try_from(certificate) else { return false };
        // The dates are checked before this error can arise.
        let verdict = parsed.verify_for_usage(&[], &[], &[], now, KeyUsage::server_auth(), None, None);
        let has_name = parsed.verify_is_valid_for_subject_name(name).is_ok()
            || (parsed.valid_dns_names().next().is_none() && has_common_name(parsed.subject(), &name.to_str()));
        matches!(verdict, Err(webpki::Error::CaUsedAsEndEntity))
            && has_name
            && (self.named.contains(certificate)
                || rustls_native_certs::load_native_certs().certs.contains(certificate))
    }
}

/// In DER, the common name is its type's identifier, then a string's tag and length, then the string.
fn has_common_name(subject: &[u8], host: &str) -> bool {
    subject.windows(7 + host.len()).any(|field| {
        matches!(field, [6, 3, 0x55, 4, 3, _, length, text @ ..]
            if usize::from(*length) == host.len() && text.eq_ignore_ascii_case(host.as_bytes()))
    })
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.platform.verify_server_cert(certificate, intermediates, name, ocsp_response, now) {
            Err(_) if self.is_trusted_authority(certificate, name, now) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}
