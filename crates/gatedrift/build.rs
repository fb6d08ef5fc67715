//! Links the program at a fixed address on Linux.
//!
//! Each call of a stubbed tool starts this binary again. As a position-independent one it spends most
//! of that start on relocations. The libraries, the heap and the stack are still placed at random.

fn main() {
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    // A static build is linked with `-static-pie`, which this flag would contradict.
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
