//! Requests to stop: Ctrl-C, `kill`, and a terminal that has gone.

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

#[derive(PartialEq)]
pub enum StopSignal {
    Interrupt,
    Other,
}

/// While one exists, these signals no longer end the process.
pub struct Signals {
    #[cfg(unix)]
    streams: [Signal; 3],
    #[cfg(windows)]
    streams: (CtrlC, CtrlBreak, CtrlClose),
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
        tokio::select! { _ = interrupt.recv() => StopSignal::Interrupt,
        _ = terminate.recv() => StopSignal::Other, _ = hangup.recv() => StopSignal::Other }
    }

    /// A signal that a person sent. A closing terminal may hang up twice, which is not one.
    pub async fn next_from_a_person(&mut self) {
        let [interrupt, terminate, _] = &mut self.streams;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

#[cfg(windows)]
impl Signals {
    pub fn listen() -> std::io::Result<Self> {
        Ok(Self {
            streams: (ctrl_c()?, ctrl_break()?, ctrl_close()?),
        })
    }

    /// After its console is closed, Windows gives a process about five seconds to end.
    pub async fn next(&mut self) -> StopSignal {
        let (interrupt, terminate, close) = &mut self.streams;
        tokio::select! { _ = interrupt.recv() => StopSignal::Interrupt,
        _ = terminate.recv() => StopSignal::Other, _ = close.recv() => StopSignal::Other }
    }

    pub async fn next_from_a_person(&mut self) {
        let (interrupt, terminate, _) = &mut self.streams;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}
