// A large scan makes millions of small allocations on several threads, which the system's allocator
// is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tidewatch::run()
}
