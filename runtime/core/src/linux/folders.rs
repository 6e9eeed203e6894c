//! Names and folders. The working folder is the program's own idea: the host's never changes.

use super::call::{Answer, Call, flatten, require};
use crate::host::{Attribute, Change, Errno, FileKind, FolderEntry, standard_descriptor};
use crate::linux_state::Target;

/// `AT_FDCWD`, which stands in place of a folder's descriptor.
pub(super) const WORKING_FOLDER: u32 = -100_i32 as u32;
// The flags of the calls whose names end in `at`.
pub(super) const NO_FOLLOW: u32 = 0x100;
pub(super) const REMOVE_FOLDER: u32 = 0x200;
const NO_REPLACE: u32 = 1;
/// Where the name starts in a `struct linux_dirent64`.
const NAME_OFFSET: usize = 19;

impl Call<'_, '_> {
    pub fn folder_name(&mut self, number: u32) -> Answer<Vec<u8>> {
        if number == WORKING_FOLDER {
            return Ok(self.state().working_folder.clone());
        }
        match &self.descriptor(number)?.target {
            Target::Folder { name, .. } => Ok(name.clone()),
            Target::File(_) => Err(Errno::NOT_A_FOLDER.into()),
        }
    }

    /// The name to give the host for one that starts from a folder.
    pub fn path(&mut self, folder: u32, address: u32) -> Answer<Vec<u8>> {
        let name = self.name(address)?;
        // What the host has under this name describes mipsc, and not the program.
        let is_about_mipsc = name.starts_with(b"/proc/self/") && standard_descriptor(&name).is_none();
        require(!name.is_empty() && !is_about_mipsc, Errno::NO_SUCH_FILE)?;
        let start = if name.starts_with(b"/") { Vec::new() } else { self.folder_name(folder)? };
        Ok(if start.is_empty() { name } else { [&start[..], b"/", &name].concat() })
    }

    pub fn enter(&mut self, name: &[u8]) -> Answer {
        require(flatten(self.machine.host.status_by_name(name, true))?.kind == FileKind::Folder, Errno::NOT_A_FOLDER)?;
        self.state().working_folder = flatten(self.machine.host.real_path(name))?;
        Ok(0)
    }

    pub fn store_working_folder(&mut self) -> Answer {
        let mut name = self.state().working_folder.clone();
        if name.is_empty() {
            name = flatten(self.machine.host.real_path(b"."))?;
        }
        name.push(0);
        require(name.len() <= self.arg(1) as usize, Errno::RANGE)?;
        self.store(self.arg(0), &name).map(|_| name.len() as u32)
    }

    pub fn read_link(&mut self, folder: u32, name: u32, dest: u32, size: u32) -> Answer {
        let name = self.path(folder, name)?;
        let mut target = flatten(self.machine.host.read_link(&name))?;
        target.truncate(size as usize);
        self.store(dest, &target).map(|_| target.len() as u32)
    }

    pub fn make_folder(&mut self, folder: u32, name: u32, permissions: u32) -> Answer {
        let name = self.path(folder, name)?;
        flatten(self.machine.host.change(&name, Change::MakeFolder))?;
        // The host has given it what it gives any folder, and the program may want less.
        let given = flatten(self.machine.host.status_by_name(&name, true))?.permissions;
        if given & 0o777 & !permissions != 0 {
            flatten(self.machine.host.change(&name, Change::Set(Attribute::Permissions(given & permissions))))?;
        }
        Ok(0)
    }

    pub fn remove(&mut self, folder: u32, name: u32, flags: u32) -> Answer {
        let name = self.path(folder, name)?;
        if flags & REMOVE_FOLDER != 0 {
            return flatten(self.machine.host.change(&name, Change::RemoveFolder)).map(|()| 0);
        }
        // C's `remove` goes by this answer, and the hosts differ in what they would say.
        require(flatten(self.machine.host.status_by_name(&name, false))?.kind != FileKind::Folder, Errno::IS_A_FOLDER)?;
        flatten(self.machine.host.rename(&name, None)).map(|()| 0)
    }

    /// Each of the two is a folder and a name.
    pub fn rename(&mut self, old: [u32; 2], new: [u32; 2], flags: u32) -> Answer {
        let old = self.path(old[0], old[1])?;
        let new = self.path(new[0], new[1])?;
        require(flags & !NO_REPLACE == 0, Errno::INVALID)?;
        require(flags == 0 || self.machine.host.status_by_name(&new, false)?.is_err(), Errno::EXISTS)?;
        flatten(self.machine.host.rename(&old, Some(&new))).map(|()| 0)
    }

    fn list(&mut self, name: &[u8]) -> Answer<Vec<FolderEntry>> {
        let inode = flatten(self.machine.host.status_by_name(name, true))?.details.inode;
        let own = [".", ".."].map(|name| FolderEntry { name: name.into(), kind: FileKind::Folder, inode });
        Ok(own.into_iter().chain(flatten(self.machine.host.list(name))?).collect())
    }

    pub fn read_folder(&mut self) -> Answer {
        let Target::Folder { name, entries, mut position } = self.descriptor(self.arg(0))?.target.clone() else {
            return Err(Errno::NOT_A_FOLDER.into());
        };
        let entries = entries.map_or_else(|| self.list(&name).map(Into::into), Ok)?;
        let mut bytes = Vec::new();
        while let Some(entry) = entries.get(position) {
            let size = (NAME_OFFSET + entry.name.len() + 1).next_multiple_of(8);
            if bytes.len() + size > self.arg(2) as usize {
                require(!bytes.is_empty(), Errno::INVALID)?;
                break;
            }
            position += 1;
            // A program that was built with 32-bit numbers for files would refuse a larger one. 0 means no entry.
            let inode = (entry.inode & 0xffff_ffff).max(1);
            let fields =
                [(0, 8, inode), (8, 8, position as u64), (16, 2, size as u64), (18, 1, entry.kind.code().into())];
            let mut record = self.machine.memory.order.encode_fields(size, &fields);
            record[NAME_OFFSET..][..entry.name.len()].copy_from_slice(&entry.name);
            bytes.extend(record);
        }
        self.store(self.arg(1), &bytes)?;
        self.descriptor(self.arg(0))?.target = Target::Folder { name, entries: Some(entries), position };
        Ok(bytes.len() as u32)
    }
}
