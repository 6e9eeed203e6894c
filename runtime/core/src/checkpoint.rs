//! A machine's whole state at one moment, from which the run can go on again.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::host::Bookmark;
use crate::machine::{Launch, Machine, out_of_memory};
use crate::memory::PAGE;
use crate::program::Area;
use crate::service_state::ServiceState;
use crate::stop::Stop;

#[derive(Clone)]
pub struct Checkpoint {
    registers: [u32; 256],
    pc: u32,
    delayed_jump: Option<u32>,
    services: Box<ServiceState>,
    /// How many instructions had run.
    pub steps: u64,
    /// Each page that has been written since the start. Checkpoints share a page until it is written again.
    pages: BTreeMap<u32, Rc<[u8]>>,
    bookmark: Bookmark,
}

impl Checkpoint {
    /// The most memory that this can keep alive.
    pub fn size(&self) -> usize {
        self.pages.len() * PAGE as usize
    }
}

impl<'p> Machine<'p> {
    /// Takes a checkpoint. `previous` must be the one that this machine last took or was restored from; a new machine has
    /// none. Only the interpreter can run the machine afterwards.
    pub fn checkpoint(&mut self, previous: Option<&Checkpoint>) -> Result<Checkpoint, Stop> {
        self.host.output.flush()?;
        let (mut pages, layout) =
            (previous.map(|previous| previous.pages.clone()).unwrap_or_default(), &self.program.layout);
        for address in self.memory.take_written().into_iter().filter(|_| previous.is_some()) {
            let bytes = self.memory.bytes(address, PAGE as usize)?;
            // A page of the heap counts as written when `sbrk` gives it, and it starts as zeros.
            let is_new_heap =
                layout.heap.contains(address) && !layout.data.contains(address) && !pages.contains_key(&address);
            if !(is_new_heap && bytes == [0; PAGE as usize]) {
                pages.insert(address, bytes.into());
            }
        }
        Ok(Checkpoint {
            registers: self.memory.state().registers,
            pc: self.pc,
            delayed_jump: self.delayed_jump,
            services: self.services.clone(),
            steps: self.interpreted,
            pages,
            bookmark: self.host.bookmark(),
        })
    }

    /// Goes back, or forward, to a checkpoint of this run. What the run has done since is not done again when it gets
    /// there, because the journal gives the same answers.
    pub fn restore(&mut self, launch: &Launch, checkpoint: &Checkpoint) -> Result<(), Stop> {
        let too_long = || Stop::System("the program has taken too much input to go back".to_owned());
        self.host.output.flush()?;
        let mut fresh =
            Machine::new(self.program, launch, self.host.replay(&self.program.settings).ok_or_else(too_long)?)?;
        let layout = &self.program.layout;
        let heap = Area::new(
            layout.heap.start.max(layout.data.end).next_multiple_of(PAGE),
            checkpoint.services.heap_reach.into(),
        );
        let mapped = checkpoint.services.linux.as_ref().map(|linux| Area::new(linux.mapping_reach, layout.heap.end));
        mapped.into_iter().chain([heap]).try_for_each(|area| fresh.memory.allocate(area)).map_err(out_of_memory)?;
        checkpoint.pages.iter().try_for_each(|(&address, bytes)| fresh.write(address, bytes))?;
        fresh.memory.take_written();
        fresh.memory.state_mut().registers = checkpoint.registers;
        (fresh.pc, fresh.delayed_jump, fresh.interpreted) = (checkpoint.pc, checkpoint.delayed_jump, checkpoint.steps);
        fresh.services = checkpoint.services.clone();
        std::mem::swap(&mut fresh.host, &mut self.host);
        fresh.host.return_to(&checkpoint.bookmark);
        *self = fresh;
        Ok(())
    }
}
