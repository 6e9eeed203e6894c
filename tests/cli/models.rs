//! `profile --cache` and `--predictor`, against plain models that share no code with mipsc's.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Folder;

const TEXT: u32 = 0x40_0000;
const DATA: u32 = 0x1001_0000;
const TURNS: u32 = 12;

/// A program of basic instructions, with what a run of it does.
#[derive(Default)]
struct Workload {
    source: String,
    /// Each address, and whether it is stored to.
    accesses: Vec<(u32, bool)>,
    fetches: Vec<(u32, bool)>,
    branches: Vec<(u32, bool)>,
}

/// A loop of accesses at random, some of which a bit of the turn's number branches round.
fn workload(rng: &mut Rng, has_slots: bool) -> Workload {
    let reach = [64, 512, 8192][rng.usize(..3)];
    let access = |rng: &mut Rng| {
        let (name, size) = [("lw", 4), ("sw", 4), ("lb", 1), ("sh", 2), ("ldc1", 8), ("sdc1", 8)][rng.usize(..6)];
        let offset = rng.u32(..reach / size) * size;
        let words = (0..size.div_ceil(4)).map(|word| (DATA + offset + 4 * word, name.starts_with('s')));
        (format!("{name} {}, {offset}($s0)", if size == 8 { "$f2" } else { "$t0" }), words.collect::<Vec<_>>())
    };
    let pieces: Vec<_> = (0..rng.usize(20..400)).map(|_| (rng.u32(..8), access(rng), access(rng))).collect();
    let mut run = Workload { source: format!("lui $s0, 0x1001\nori $s1, $0, {TURNS}\ntop:\n"), ..Workload::default() };
    for ((mask, first, second), number) in pieces.iter().zip(0..) {
        run.source +=
            &format!("andi $t1, $s1, {mask}\nbne $t1, $0, past{number}\n{}\n{}\npast{number}:\n", first.0, second.0);
    }
    run.source += "addiu $s1, $s1, -1\nbgtz $s1, top\nnop\n";
    let mut words = vec![0, 1];
    for turn in (1..=TURNS).rev() {
        for ((mask, first, second), start) in pieces.iter().zip((2..).step_by(4)) {
            let is_taken = turn & mask != 0;
            let count = if is_taken { usize::from(has_slots) } else { 2 };
            run.branches.push((TEXT + 4 * (start + 1), is_taken));
            run.accesses.extend([first, second][..count].iter().flat_map(|access| &access.1));
            words.extend(start..start + 2 + count as u32);
        }
        let end = 2 + 4 * pieces.len() as u32;
        run.branches.push((TEXT + 4 * (end + 1), turn > 1));
        words.extend(end..end + 2 + u32::from(has_slots || turn == 1));
    }
    Workload { fetches: words.into_iter().map(|word| (TEXT + 4 * word, false)).collect(), ..run }
}

#[derive(Clone, Copy)]
struct Shape {
    blocks: usize,
    words: u32,
    ways: usize,
    is_lru: bool,
    writes_through: bool,
    allocates: bool,
}

/// Whether each access hits, and how many writes reach memory. Each set is a list, with its next victim first.
fn simulate(shape: Shape, accesses: &[(u32, bool)]) -> (Vec<bool>, u64) {
    let mut sets = vec![Vec::<(u32, bool)>::new(); shape.blocks / shape.ways];
    let mut writes = 0;
    let hits = accesses.iter().map(|&(address, is_store)| {
        let block = address / 4 / shape.words;
        let set = &mut sets[block as usize % (shape.blocks / shape.ways)];
        let found = set.iter().position(|line| line.0 == block);
        match found {
            Some(position) if shape.is_lru => set[position..].rotate_left(1),
            None if !is_store || shape.allocates => set.push((block, false)),
            _ => {}
        }
        writes += u64::from(set.len() > shape.ways && set.remove(0).1);
        match set.iter_mut().find(|line| line.0 == block && !shape.writes_through) {
            Some(line) => line.1 |= is_store,
            None => writes += u64::from(is_store),
        }
        found.is_some()
    });
    (hits.collect(), writes)
}

fn expected_of_cache(shape: Shape, accesses: &[(u32, bool)]) -> Value {
    let (hits, writes) = simulate(shape, accesses);
    let ideal_hits = simulate(Shape { ways: shape.blocks, is_lru: true, ..shape }, accesses).0;
    let mut counts = [0; 4];
    let mut held = HashSet::new();
    for (at, &(address, is_store)) in accesses.iter().enumerate() {
        let block = address / 4 / shape.words;
        counts[[hits[at], !held.contains(&block), !ideal_hits[at], true].iter().position(|&it| it).unwrap()] += 1;
        held.extend((!is_store || shape.allocates).then_some(block));
    }
    json!([counts[0], accesses.len() - counts[0], counts[1], counts[2], counts[3], writes])
}

/// MARS's table keeps the last outcomes, and changes its mind when they all disagree with it.
fn mispredictions(entries: usize, bits: usize, is_counter: bool, branches: &[(u32, bool)]) -> usize {
    let mut table = vec![(false, vec![false; bits], 0); entries];
    let is_wrong = |&&(address, is_taken): &&(u32, bool)| {
        let (prediction, history, counter) = &mut table[address as usize / 4 % entries];
        let predicted = if is_counter { *counter >= 1 << bits - 1 } else { *prediction };
        *counter = (*counter + if is_taken { 1 } else { -1i32 }).clamp(0, (1 << bits) - 1);
        history.remove(0);
        history.push(is_taken);
        *prediction ^= history.iter().all(|outcome| outcome != prediction);
        predicted != is_taken
    };
    branches.iter().filter(is_wrong).count()
}

#[test]
fn the_counts_agree_with_plain_models_on_random_traces() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let has_slots = seed % 2 == 1;
        let run = workload(rng, has_slots);
        let mut options =
            format!("profile p.s --dialect mars --format json {}", if has_slots { "--delay-slots" } else { "" });
        let mut caches = Vec::new();
        // Some runs have only data caches, so that no jump is recorded.
        for is_for_text in (0..6).map(|number| number >= 4 && seed % 4 < 2) {
            let ways = 1 << rng.u32(..4);
            let [is_lru, writes_through, allocates] = [(); 3].map(|()| rng.bool());
            let shape = Shape {
                blocks: ways * rng.usize(1..9),
                words: 1 << rng.u32(..4),
                ways,
                is_lru,
                writes_through,
                allocates,
            };
            options += &format!(" --cache blocks={},words={},ways={ways}", shape.blocks, shape.words);
            let policies = [",replace=fifo", ",write=through", ",allocate=no", ",holds=instructions"];
            options.extend(
                policies
                    .into_iter()
                    .zip([!is_lru, writes_through, !allocates, is_for_text])
                    .filter(|it| it.1)
                    .map(|it| it.0),
            );
            caches.push(expected_of_cache(shape, if is_for_text { &run.fetches } else { &run.accesses }));
        }
        let mut predictors = Vec::new();
        for _ in (0..3).filter(|_| seed % 4 < 2) {
            let (entries, bits, is_counter) = (rng.usize(1..70), rng.usize(1..4), rng.bool());
            options += &format!(
                " --predictor entries={entries},bits={bits},scheme={}",
                if is_counter { "counter" } else { "history" }
            );
            let misses = mispredictions(entries, bits, is_counter, &run.branches);
            predictors.push(json!([run.branches.len() - misses, misses]));
        }
        let report = Folder::with(&run.source).mipsc(&options, "").exits(0).json();
        let fields = |list: &str, keys: &[&str]| -> Vec<Value> {
            report[list].as_array().unwrap().iter().map(|it| keys.iter().map(|key| it[key].clone()).collect()).collect()
        };
        let keys = ["hits", "misses", "compulsory", "capacity", "conflict", "memory_writes"];
        assert_eq!(fields("caches", &keys), caches, "seed {seed}: {options}");
        assert_eq!(fields("predictors", &keys[..2]), predictors, "seed {seed}: {options}");
    }
}

/// As in MARS, a service reads a string a byte at a time, with its NUL.
#[test]
fn misses_are_put_beside_lines_and_labels() {
    let source = ".data\nname: .asciiz \"seventeen letters\"\n.align 4\nn: .word 0\n.text\nla $a0, name\nli $v0, 4\nsyscall\nsw $0, n\nsw $0, ($sp)";
    let folder = Folder::with(source);
    let cache =
        &folder.mipsc("profile p.s --cache words=4 --format json --plot p.svg", "").exits(0).json()["caches"][0];
    let pairs = |list: &str, key: &str| -> Value {
        cache[list].as_array().unwrap().iter().map(|it| json!([it[key], it["misses"]])).collect()
    };
    assert_eq!([&cache["hits"], &cache["misses"]], [16, 4]);
    assert_eq!(pairs("lines", "line"), json!([[8, 2], [9, 1], [10, 1]]));
    assert_eq!(pairs("labels", "name"), json!([["name", 2], ["n", 1], ["the stack", 1]]));
    assert!(roxmltree::Document::parse(&folder.read("p.svg")).is_ok() && folder.read("p.svg").contains("20.00 %"));
}

#[test]
fn a_shape_that_makes_no_sense_is_refused() {
    for (shape, why) in
        [("blocks=8,ways=3", "sets of 3"), ("words=3", "power of 2"), ("size=1", "not one of"), ("blocks=0", "from 1")]
    {
        Folder::with("nop").mipsc(&format!("profile p.s --cache {shape}"), "").exits(2).says(why);
    }
}
