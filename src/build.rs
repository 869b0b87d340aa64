//! Gives the build a name that changes with its sources. The cache is named after it, so no build
//! reads another's.

use std::hash::{DefaultHasher, Hash, Hasher};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = DefaultHasher::new();
    for source in ["src", "assets", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
        for entry in walkdir::WalkDir::new(source).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                std::fs::read(entry.path())?.hash(&mut hasher);
            }
        }
    }
    println!("cargo::rustc-env=BUILD_NAME={:016x}", hasher.finish());
    Ok(())
}
