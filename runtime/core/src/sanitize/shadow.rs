//! One bit for each byte of guest memory: whether it holds a value.

const PAGE_BITS: u32 = 16;
type Page = [u8; 1 << (PAGE_BITS - 3)];

/// Pages exist only where something was written, so this is at most an eighth of the guest's memory.
pub(super) struct Shadow {
    pages: Vec<Option<Box<Page>>>,
}

fn split(address: u32) -> (usize, usize, u8) {
    ((address >> PAGE_BITS) as usize, (address as usize >> 3) % size_of::<Page>(), 1 << (address % 8))
}

fn addresses(start: u32, size: usize) -> impl Iterator<Item = u32> {
    (0..size as u32).map(move |offset| start.wrapping_add(offset))
}

impl Shadow {
    pub fn new() -> Shadow {
        Shadow { pages: vec![None; 1 << (32 - PAGE_BITS)] }
    }

    pub fn set(&mut self, start: u32, size: usize, is_valid: bool) {
        for (page, byte, bit) in addresses(start, size).map(split) {
            let byte = &mut self.pages[page].get_or_insert_with(|| Box::new([0; _]))[byte];
            *byte = if is_valid { *byte | bit } else { *byte & !bit };
        }
    }

    /// The first byte of the range that holds no value.
    pub fn first_invalid(&self, start: u32, size: usize) -> Option<u32> {
        addresses(start, size).find(|&address| {
            let (page, byte, bit) = split(address);
            self.pages[page].as_ref().is_none_or(|page| page[byte] & bit == 0)
        })
    }
}
