//! Has passtrace's own Makefile build libpasstrace.a, unless PASSTRACE_LIB_DIR holds one.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, io};

fn variable(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn watch(path: &Path) {
    println!("cargo:rerun-if-changed={}", path.display());
}

fn watch_sources(root: &Path) -> io::Result<()> {
    for name in ["Makefile", "mk", "format"] {
        watch(&root.join(name));
    }
    // Not the bindings, among which cargo's own output may lie.
    for entry in fs::read_dir(root.join("writer"))? {
        let entry = entry?;
        if entry.file_name() != "bindings" {
            watch(&entry.path());
        }
    }
    Ok(())
}

/// A fresh folder of links to the sources, so that make sees no path with a space in it.
fn link_sources(root: &Path, folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    for name in ["Makefile", "mk", "scripts", "format", "writer"] {
        symlink(root.join(name), folder.join(name))?;
    }
    Ok(())
}

/// Returns the folder that has the library.
fn build() -> Result<PathBuf, Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../..");
    if !root.join("writer/passtrace.h").exists() {
        return Err("this copy of the crate lacks the C sources; \
                    set PASSTRACE_LIB_DIR to a folder with libpasstrace.a"
            .into());
    }
    let folder = Path::new(&env::var("OUT_DIR")?).join("writer");
    watch_sources(&root)?;
    link_sources(&root, &folder)?;

    let mut make = Command::new("make");
    make.current_dir(&folder)
        .env("MAKEFLAGS", env::var("CARGO_MAKEFLAGS").unwrap_or_default())
        .args(["-s", "BUILD=build", "SANITIZE=", "OCAMLOPT="])
        .arg("build/lib/libpasstrace.a");
    let target = env::var("TARGET")?.replace('-', "_");
    for tool in ["CC", "AR", "OBJCOPY", "CFLAGS", "CPPFLAGS"] {
        if let Some(value) = variable(&format!("{tool}_{target}")).or_else(|| variable(tool)) {
            make.env(tool, value);
        }
    }
    match make.status() {
        Ok(status) if status.success() => Ok(folder.join("build/lib")),
        Ok(_) => Err("make failed; it needs a C compiler, binutils and zstd's headers".into()),
        Err(error) => Err(format!("cannot run make: {error}").into()),
    }
}

fn main() {
    let folder = match variable("PASSTRACE_LIB_DIR").map(PathBuf::from) {
        Some(folder) => {
            watch(&folder.join("libpasstrace.a"));
            folder
        }
        None => build().unwrap_or_else(|error| {
            eprintln!("passtrace: {error}");
            process::exit(1)
        }),
    };
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-lib=static=passtrace");
    println!("cargo:rustc-link-lib=zstd");
}
