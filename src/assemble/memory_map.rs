//! Where each simulator puts things.

use mipsc_core::dialect::Simulator;
use mipsc_core::memory::PAGE;
use mipsc_core::program::{Area, Display, Layout};

use crate::dialect::Syntax;
use crate::directives::Segment;
use crate::limits;
use crate::options::{MemoryLayout, Options};

const DEVICES: u32 = 0xffff_0000;
const DEVICE_AREA: Area = Area::new(DEVICES as u64, 1 << 32);
const STACK_TOP: u64 = 0x8000_0000;
const AUTO_STACK: u64 = 64 << 20;
const AUTO_HEAP: u64 = 1 << 30;
/// Left unmapped below the stack, so that overflowing it faults.
const STACK_GAP: u64 = 16 << 20;

/// One segment: where it may lie, and where it starts.
#[derive(Clone, Copy)]
pub struct Room {
    pub area: Area,
    pub start: u32,
}

const fn room(low: u64, start: u32, end: u64) -> Room {
    Room { area: Area::new(low, end), start }
}

/// The memory map as it stands before the program is laid out.
pub struct MemoryMap {
    pub text: Room,
    pub data: Room,
    pub kernel_text: Room,
    pub kernel_data: Room,
    /// Where the space for `.extern` starts, which is below `.data`.
    pub externs: u32,
    /// Whether it is one of the small layouts, whose areas never grow.
    is_compact: bool,
    /// Whether pseudo-instructions take every label to fit in 16 bits.
    pub has_short_labels: bool,
    /// Whether the simulator has memory from 0xffff0000 up, which `auto` maps only if it is used.
    pub has_top_memory_on_demand: bool,
    /// Whether the heap moves up to make room for `.data`.
    heap_follows_data: bool,
    layout: Layout,
}

/// What the laid-out program needs of its map.
#[derive(Default)]
pub struct Extent {
    pub text_end: u64,
    pub data_end: u64,
    pub has_data_in_text: bool,
    /// Whether it forms the address of the keyboard, the console or MARS's lab board.
    pub forms_device_address: bool,
    /// Whether it seems to use the memory from 0xffff0000 up, which MARS always has.
    pub uses_top_memory: bool,
}

impl Extent {
    /// Notes a number that the program loads or stores, which it may then use as an address.
    pub fn note_value(&mut self, value: u32) {
        let offset = value.wrapping_sub(DEVICES);
        self.forms_device_address |= matches!(offset, 0 | 4 | 8 | 12 | 0x10..=0x14);
        // Higher values than these are far more likely to be small negative numbers.
        self.uses_top_memory |= offset < 0xc000 && offset.is_multiple_of(4);
    }

    /// Notes an address that a load or a store spells out in full.
    pub fn note_access(&mut self, address: u32) {
        self.note_value(address);
        self.uses_top_memory |= (DEVICES..0xffff_f000).contains(&address);
    }

    /// Notes that data was declared up to `address`, in an area that is not the data segment.
    pub fn note_data_at(&mut self, area: Area, address: u64) {
        if area == DEVICE_AREA {
            self.uses_top_memory = true;
            self.note_value(address as u32);
        }
    }
}

fn stack(size: u64) -> Area {
    Area::new(STACK_TOP - size.next_multiple_of(PAGE), STACK_TOP)
}

fn mars() -> MemoryMap {
    let layout = Layout {
        text: Area::new(0x40_0000, 0x80_0000),
        kernel_text: Area::new(0x8000_0000, 0x8040_0000),
        text_is_writable: false,
        data_is_executable: false,
        data: Area::new(0x1000_0000, 0x1040_0000),
        data_start: 0x1001_0000,
        heap: Area::new(0x1004_0000, 0x103f_fffc),
        stack: stack(4 << 20),
        other: vec![Area::new(0x9000_0000, 0x9040_0000), DEVICE_AREA],
        read_only: Vec::new(),
        devices: None,
        display: None,
        handler: 0x8000_0180,
        global_pointer: 0x1000_8000,
        stack_pointer: 0x7fff_effc,
    };
    MemoryMap {
        text: Room { area: layout.text, start: 0x40_0000 },
        data: Room { area: layout.data, start: layout.data_start },
        kernel_text: Room { area: layout.kernel_text, start: 0x8000_0000 },
        kernel_data: Room { area: layout.other[0], start: 0x9000_0000 },
        externs: 0x1000_0000,
        is_compact: false,
        has_short_labels: false,
        has_top_memory_on_demand: false,
        heap_follows_data: false,
        layout,
    }
}

/// MARS's small layouts, in which data is the 12 KiB from `low`.
fn compact(text: u32, low: u32, externs: u32, data: u32) -> MemoryMap {
    let (text_area, end) = (Area::new(text.into(), u64::from(text) + 0x1000), u64::from(low) + 0x3000);
    let layout = Layout {
        text: text_area,
        kernel_text: Area::new(0x4000, 0x5000),
        data: Area::new(low.into(), end),
        data_start: data,
        heap: Area::new(end - 0x1000, end - 4),
        stack: Area::new(end - 0x1000, end),
        other: vec![Area::new(0x5000, 0x8000)],
        handler: 0x4180,
        global_pointer: 0x1800,
        stack_pointer: end as u32 - 4,
        ..mars().layout
    };
    MemoryMap {
        text: Room { area: text_area, start: text },
        data: Room { area: layout.data, start: data },
        kernel_text: room(0x4000, 0x4000, 0x5000),
        kernel_data: room(0x5000, 0x5000, 0x7f00),
        externs,
        is_compact: true,
        has_short_labels: true,
        has_top_memory_on_demand: false,
        heap_follows_data: false,
        layout,
    }
}

/// Text takes all the addresses from 0x3000 to 64 KiB. The kernel's lies within it, and its data is out of reach.
fn compact_large_text() -> MemoryMap {
    let mut map = compact(0x3000, 0, 0x1000, 0);
    map.text.area.end = 0x1_0000;
    map.kernel_text.area.end = 0x7000;
    map.kernel_data.area.end = map.kernel_data.area.start;
    map.layout = Layout { text: map.text.area, kernel_text: Area::new(0, 0), other: Vec::new(), ..map.layout };
    MemoryMap { has_short_labels: false, ..map }
}

fn spim(has_own_handler_file: bool) -> MemoryMap {
    let mut map = mars();
    // SPIM's own handler comes first in both kernel segments.
    if !has_own_handler_file {
        (map.kernel_text.start, map.kernel_data.start) = (0x8000_0250, 0x9000_0208);
    }
    map.data.area.end = 0x1010_0000;
    map.heap_follows_data = true;
    map.layout = Layout {
        text: Area::new(0x40_0000, 0x41_0000),
        text_is_writable: true,
        data: Area::new(0x1000_0000, 0x1002_0000),
        heap: Area::new(0x1002_0000, 0x1010_0000),
        stack: stack(256 << 10),
        other: vec![map.kernel_data.area],
        ..map.layout
    };
    map
}

fn mipsy() -> MemoryMap {
    let mut map = mars();
    map.data.area.end = 0x1004_0000;
    map.layout = Layout {
        text: Area::new(0x40_0000, 0x40_0000),
        text_is_writable: true,
        data: map.data.area,
        heap: Area::new(0x1004_0000, 0x1004_0000 + AUTO_HEAP),
        stack: stack(64 << 10),
        other: vec![map.kernel_data.area],
        stack_pointer: 0x7fff_fffc,
        ..map.layout
    };
    map
}

impl MemoryMap {
    pub fn new(syntax: &Syntax, options: &Options) -> MemoryMap {
        let mut map = match (options.memory, syntax.simulator) {
            (MemoryLayout::CompactData, _) => return compact(0x3000, 0, 0x1000, 0),
            (MemoryLayout::CompactText, _) => return compact(0, 0x1000, 0x1000, 0x2000),
            (MemoryLayout::CompactLargeText, _) => return compact_large_text(),
            (_, Simulator::Mars) => mars(),
            (_, Simulator::Spim) => spim(options.exception_file.is_some()),
            (_, Simulator::Mipsy) => mipsy(),
        };
        if options.bare_data {
            (map.data.start, map.layout.data_start) = (map.externs, map.externs);
        }
        if let Some(size) = options.static_data {
            let end = map.data.area.start + size.clamp(PAGE, limits::DATA_BYTES).next_multiple_of(PAGE);
            (map.layout.data.end, map.layout.heap.start) = (end, end);
            map.data.area.end = map.data.area.end.max(end);
        }
        if syntax.is_union || options.heap.is_some() {
            map.data.area.end = u64::from(map.data.start) + limits::DATA_BYTES;
            map.heap_follows_data = true;
        }
        if syntax.is_union {
            map.text.area.end = map.data.area.start;
            map.layout.stack = stack(AUTO_STACK);
            map.has_top_memory_on_demand = map.layout.other.contains(&DEVICE_AREA);
            map.layout.other.retain(|area| *area != DEVICE_AREA);
        }
        map
    }

    /// The area that a segment is in after `.data ADDRESS`. Data may be put wherever there is memory.
    pub fn room_for(&self, segment: Segment, address: u32) -> Area {
        let own = [self.text, self.data, self.kernel_text, self.kernel_data][segment as usize].area;
        let others = [self.data.area, self.kernel_data.area, self.layout.stack, DEVICE_AREA];
        let may_move = !segment.is_text() && !self.is_compact && !own.contains(address);
        others.into_iter().find(|area| may_move && area.contains(address)).unwrap_or(own)
    }

    /// The final map, grown to fit the program. If the heap and the stack would meet, the heap is cut short.
    pub fn finish(self, syntax: &Syntax, options: &Options, extent: &Extent) -> Layout {
        let mut layout = self.layout;
        layout.text_is_writable |= options.self_modifying || extent.has_data_in_text;
        layout.data_is_executable = options.self_modifying;
        if self.is_compact {
            return layout;
        }
        layout.text.end = layout.text.end.max(extent.text_end.next_multiple_of(PAGE));
        layout.data.end = layout.data.end.max(extent.data_end.next_multiple_of(PAGE));
        if self.heap_follows_data {
            layout.heap.start = layout.heap.start.max(extent.data_end.next_multiple_of(PAGE));
        }
        if let Some(size) = options.stack {
            layout.stack = stack(size.max(2 * PAGE).min(STACK_TOP - STACK_GAP - layout.data.end));
        }
        let heap_size = options.heap.or(syntax.is_union.then_some(AUTO_HEAP));
        let heap_end = heap_size.map_or(layout.heap.end, |size| layout.heap.start.saturating_add(size));
        layout.heap.end = heap_end.min(layout.stack.start - STACK_GAP).max(layout.heap.start);
        if syntax.is_union && extent.uses_top_memory {
            layout.other.push(DEVICE_AREA);
        }
        if options.devices || (syntax.is_union && extent.forms_device_address) {
            layout.devices = Some(DEVICES);
            layout.other.retain(|area| *area != DEVICE_AREA);
            layout.other.push(Area { start: DEVICE_AREA.start + PAGE, ..DEVICE_AREA });
        }
        layout
    }
}

/// The memory map around an executable's segments, unless those leave no room for the stack. The heap takes all the rest.
pub fn around_segments(text: Area, data: Area, read_only: Vec<Area>, options: &Options) -> Option<Layout> {
    /// No host has larger pages, so the heap shares none with a segment that cannot be written.
    const HEAP_ALIGNMENT: u64 = 1 << 16;
    let heap_start = read_only.iter().fold(data.end, |end, area| end.max(area.end)).next_multiple_of(HEAP_ALIGNMENT);
    let room = (STACK_TOP - STACK_GAP).checked_sub(heap_start).filter(|room| *room >= AUTO_STACK)?;
    let stack = stack(options.stack.unwrap_or(AUTO_STACK).clamp(2 * PAGE, room));
    let heap_end = heap_start.saturating_add(options.heap.unwrap_or(u64::MAX)).min(stack.start - STACK_GAP);
    Some(Layout {
        text,
        kernel_text: Area::new(0, 0),
        data_is_executable: true,
        data,
        data_start: data.start as u32,
        heap: Area::new(heap_start, heap_end),
        stack,
        other: Vec::new(),
        read_only,
        // The arguments lie just below this.
        stack_pointer: STACK_TOP as u32 - 32,
        ..mars().layout
    })
}

/// Adds a display, and the memory for it where MARS would have that. Anywhere else it must start in
/// memory that the program has, or it is left out.
pub fn connect_display(layout: &mut Layout, display: Display, options: &Options) {
    let (area, is_compact) = (display.area(), options.memory != MemoryLayout::Default);
    if !is_compact && mars().layout.data.contains(display.base) {
        layout.data.end = layout.data.end.max(area.end.next_multiple_of(PAGE));
    } else if !is_compact && DEVICE_AREA.contains(display.base) && !options.devices {
        // Such a picture covers the device words, so its first units are not keys.
        layout.devices = None;
        layout.other.retain(|other| other.end != DEVICE_AREA.end);
        layout.other.push(DEVICE_AREA);
    }
    let is_in_memory = layout.plain().chain([layout.heap]).any(|memory| memory.contains(display.base));
    layout.display = is_in_memory.then_some(display);
}
