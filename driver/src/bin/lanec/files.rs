//! Reading inputs, and writing outputs whole or not at all.

use crate::failure::Failure;
#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::{
    fs,
    io::{self, Read, Write},
    path::Path,
};

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = if is_standard(path) { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) };
    read.map_err(|error| Failure::file(path, error))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard(path) {
        return print(bytes);
    }
    match fs::symlink_metadata(path) {
        Ok(old) if old.is_file() => replace(path, bytes, Some(old.permissions())),
        // A link leads to the file to replace. A device or a pipe can only be written as it is.
        Ok(_) => match fs::canonicalize(path).ok().filter(|file| file.is_file()) {
            Some(file) => return write(&file, bytes),
            None => fs::write(path, bytes),
        },
        Err(_) => replace(path, bytes, None),
    }
    .map_err(|error| Failure::file(path, error))
}

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush()).map_err(|error| Failure::file(Path::new("<stdout>"), error))
}

/// Writes to standard error. What cannot be shown must not stop the work.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes a file beside `path`, and then renames it. `permissions` are those of the file that it replaces.
fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
        // Renaming over a file makes ext4 write to the disk at once, which takes a tenth of a short run. After an
        // exchange it is the old file that `file` deletes.
        #[cfg(target_os = "linux")]
        if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}
