//! Returns to the system the memory that loading has freed.

/// Gives back what is free now, and from then on whatever is freed. An idle console allocates
/// nothing, so the allocator would never do that by itself.
///
/// This is not called before the first load, which soon needs again what it frees.
pub fn give_back() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // Only the thread that allocated a block can give it back.
    rayon::broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
}
