# List the recipes
default:
    @just --list

# Run the example suite on scripted agents
demo:
    cargo run -- run matrices/demo.toml

# Run the tests; after `just tools`, those that drive real programs too
test:
    cargo test

# Install the pinned agent CLIs, gh and actionlint under target/tools, and make a base image for Podman
tools:
    .ci/tools
    .ci/base-image

# Check formatting and lints, in every language
lint:
    cargo fmt --check
    cargo clippy --all-targets --locked -- --deny warnings
    git ls-files -z '*.sh' .ci/* | xargs -0 shellcheck
    test "$(cat docs/*.md | wc -w)" -lt 24000 # the manual stays short

# Lint and build for Apple silicon, without running anything
macos:
    .ci/cross aarch64-apple-darwin clippy --workspace --all-targets -- --deny warnings
    .ci/cross aarch64-apple-darwin zigbuild --bin gatedrift

# Run the test-first suite on AArch64 Linux, under qemu
aarch64:
    .ci/aarch64

# Write the JSON Schemas anew from the types
schemas:
    cargo run -- schema --out schemas

# Measure the harness's overhead, each figure beside its baseline
bench *rows:
    cargo bench --bench overhead -- {{ rows }}

# Write the table in REPORT.md anew from its archive
report:
    cargo run -- report results/local --format md >target/report.md
    sed '/^<!-- The table/q' REPORT.md >REPORT.md.new
    sed -n '/^### Mechanical checks/,/^### /{/^### /!p;}' target/report.md >>REPORT.md.new
    sed -n '/^<!-- End of the table/,$p' REPORT.md >>REPORT.md.new
    mv REPORT.md.new REPORT.md
