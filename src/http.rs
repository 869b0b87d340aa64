//! What every HTTP client in tidewatch has in common.

use url::Url;

/// A client for requests to these addresses, each of which is sent once.
pub fn client_builder(urls: &[&Url]) -> reqwest::ClientBuilder {
    // Followed, a redirect turns a POST into a GET that reports success, or writes to another
    // repository.
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never());
    if urls.iter().all(|url| is_loopback(url)) {
        builder = builder.no_proxy();
    }
    // Loading the system's certificates is slow, and fails where there are none.
    if urls.iter().all(|url| url.scheme() == "http") {
        builder = builder.tls_certs_only([]);
    }
    builder
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
