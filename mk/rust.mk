# The checks of the Rust crate (docs/instrument/rust.md). Cargo builds it in each program that uses it.

CRATE := writer/bindings/rust
CRATE_MANIFEST := --manifest-path $(CRATE)/Cargo.toml
# With Debian's crates, whatever an earlier build locked, and without a second build of the writer.
cargo_offline = $(RM) $(CRATE)/Cargo.lock; MAKEFLAGS= PASSTRACE_LIB_DIR='$(abspath $(BUILD))/lib' \
	cargo $(1) --quiet --offline --config $(CRATE)/debian-crates.toml $(CRATE_MANIFEST) \
	--target-dir $(BUILD)/rust

.PHONY: lint-rust format-rust test-rust check-rust
lint: lint-rust
format: format-rust

lint-rust: $(BUILD)/lib/libpasstrace.a
	cargo fmt $(CRATE_MANIFEST) --check
	$(call cargo_offline,clippy) --all-targets -- -D warnings
	$(call cargo_offline,clippy) --all-targets --all-features -- -D warnings

format-rust:
	cargo fmt $(CRATE_MANIFEST)

test-rust:
	@scripts/need-packages rust
	@$(MAKE) --no-print-directory check-rust

check-rust: all
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py tests/e2e/project/rust_crate.py
