// A large scan makes millions of small allocations on several threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default it keeps freed memory for a second, and an idle console for good.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    tidewatch::run()
}
