//! Requests to stop: Ctrl-C, `kill`, and a terminal that has gone.

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

#[derive(PartialEq)]
pub enum StopSignal {
    Interrupt,
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Ctrl-C is heard there"))]
    Other,
}

/// While one exists, these signals no longer end the process.
pub struct Signals {
    #[cfg(unix)]
    streams: [Signal; 3],
}

#[cfg(unix)]
impl Signals {
    pub fn listen() -> std::io::Result<Self> {
        Ok(Self {
            streams: [
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
                signal(SignalKind::hangup())?,
            ],
        })
    }

    pub async fn next(&mut self) -> StopSignal {
        let [interrupt, terminate, hangup] = &mut self.streams;
        tokio::select! { _ = interrupt.recv() => StopSignal::Interrupt, _ = terminate.recv() => StopSignal::Other, _ = hangup.recv() => StopSignal::Other }
    }

    /// A signal that a person sent. A closing terminal may hang up twice, which is not one.
    pub async fn next_from_a_person(&mut self) {
        let [interrupt, terminate, _] = &mut self.streams;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

#[cfg(not(unix))]
impl Signals {
    pub fn listen() -> std::io::Result<Self> {
        Ok(Self {})
    }

    pub async fn next(&mut self) -> StopSignal {
        _ = tokio::signal::ctrl_c().await;
        StopSignal::Interrupt
    }

    pub async fn next_from_a_person(&mut self) {
        self.next().await;
    }
}
