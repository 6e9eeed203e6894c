//! The vector loop that fills or copies guest memory.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use mipsc_core::isa::Width;

use super::emit::Emitter;
use crate::translate::ir::{Bulk, VECTOR_BYTES, Value};

impl Emitter<'_> {
    fn host_address(&mut self, address: Value) -> clif::Value {
        let address = self.widened(address);
        self.past_base(address)
    }

    fn repeated(&mut self, value: Value, width: Width) -> clif::Value {
        let lane = self.stored_form(value, width);
        let vector = self.builder.func.dfg.value_type(lane).by(u32::from(VECTOR_BYTES) / width as u32);
        self.builder.ins().splat(vector.expect("a vector holds whole lanes"), lane)
    }

    pub fn bulk(&mut self, kind: Bulk, rises: bool, to: Value, source: Value, bytes: Value) {
        let flags = MemFlagsData::new().with_notrap();
        let source = match kind {
            Bulk::Fill(width) => self.repeated(source, width),
            Bulk::Copy => self.host_address(source),
        };
        let (to, bytes, zero) = (self.host_address(to), self.widened(bytes), self.builder.ins().iconst(types::I64, 0));
        let end = if rises { bytes } else { self.builder.ins().ineg(bytes) };
        let (turn, done) = (self.builder.create_block(), self.builder.create_block());
        let done_so_far = self.local(zero);
        self.builder.ins().jump(turn, &[]);
        self.builder.switch_to_block(turn);
        let offset = self.builder.use_var(done_so_far);
        let vector = if kind == Bulk::Copy {
            let from = self.builder.ins().iadd(source, offset);
            self.builder.ins().load(types::I8X16, flags, from, 0)
        } else {
            source
        };
        let place = self.builder.ins().iadd(to, offset);
        self.builder.ins().store(flags, vector, place, 0);
        let next = self.builder.ins().iadd_imm_s(offset, i64::from(VECTOR_BYTES) * if rises { 1 } else { -1 });
        let is_done = self.builder.ins().icmp(clif::condcodes::IntCC::Equal, next, end);
        self.builder.def_var(done_so_far, next);
        self.builder.ins().brif(is_done, done, &[], turn, &[]);
        self.builder.switch_to_block(done);
    }
}
