fn main() -> std::process::ExitCode {
    tidewatch::run()
}
