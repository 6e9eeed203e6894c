//! The shapes of caches and predictors, as users write them: `blocks=8,words=4,ways=2`.

use std::fmt;
use std::str::FromStr;

const MOST_BLOCKS: u32 = 1 << 20;
const MOST_WORDS: u32 = 1 << 12;
const MOST_ENTRIES: u32 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Replacement {
    LeastRecentlyUsed,
    FirstIn,
    Random,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct CacheShape {
    pub blocks: u32,
    /// In each block.
    pub words: u32,
    /// How many blocks make a set.
    pub ways: u32,
    pub replacement: Replacement,
    pub writes_through: bool,
    /// Whether a store that misses brings its block in.
    pub allocates_on_store: bool,
    pub holds_instructions: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct PredictorShape {
    pub entries: u32,
    pub bits: u32,
    /// Whether an entry is a saturating counter. Otherwise it is MARS's history, which changes its prediction once
    /// all the outcomes that it holds disagree with that.
    pub is_counter: bool,
    pub starts_taken: bool,
}

const REPLACEMENTS: [(&str, Replacement); 3] =
    [("lru", Replacement::LeastRecentlyUsed), ("fifo", Replacement::FirstIn), ("random", Replacement::Random)];

/// The `KEY=VALUE` pairs of a shape, each of which must have one of `keys`.
struct Pairs(Vec<(String, String)>);

impl Pairs {
    fn new(text: &str, keys: &[&str]) -> Result<Pairs, String> {
        let mut pairs: Vec<(String, String)> = Vec::new();
        for part in text.to_ascii_lowercase().split(',') {
            let (key, value) = part.split_once('=').ok_or_else(|| format!("`{part}` is not KEY=VALUE"))?;
            let key = key.trim();
            if !keys.contains(&key) {
                return Err(format!("`{key}` is not one of {}", keys.join(", ")));
            }
            if pairs.iter().any(|(earlier, _)| earlier == key) {
                return Err(format!("`{key}` is given twice"));
            }
            pairs.push((key.to_owned(), value.trim().to_owned()));
        }
        Ok(Pairs(pairs))
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    fn number(&self, key: &str, default: u32, most: u32) -> Result<u32, String> {
        let number = self.get(key).map_or(Some(default), |value| value.parse().ok());
        number.filter(|number| (1..=most).contains(number)).ok_or_else(|| format!("`{key}` must be from 1 to {most}"))
    }

    /// The first choice is the default.
    fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<T, String> {
        let value = self.get(key).unwrap_or(choices[0].0);
        choices.iter().find(|(name, _)| *name == value).map(|choice| choice.1).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
            format!("`{key}` must be one of {}", names.join(", "))
        })
    }
}

/// What is left out is as MARS's Data Cache Simulator has it at first.
impl FromStr for CacheShape {
    type Err = String;

    fn from_str(text: &str) -> Result<CacheShape, String> {
        let pairs = Pairs::new(text, &["blocks", "words", "ways", "replace", "write", "allocate", "holds"])?;
        let blocks = pairs.number("blocks", 8, MOST_BLOCKS)?;
        let shape = CacheShape {
            blocks,
            words: pairs.number("words", 4, MOST_WORDS)?,
            ways: if pairs.get("ways") == Some("all") { blocks } else { pairs.number("ways", 1, blocks)? },
            replacement: pairs.choice("replace", &REPLACEMENTS)?,
            writes_through: pairs.choice("write", &[("back", false), ("through", true)])?,
            allocates_on_store: pairs.choice("allocate", &[("yes", true), ("no", false)])?,
            holds_instructions: pairs.choice("holds", &[("data", false), ("instructions", true)])?,
        };
        match () {
            () if !shape.words.is_power_of_two() => Err("`words` must be a power of 2".to_owned()),
            () if !blocks.is_multiple_of(shape.ways) => {
                Err(format!("{blocks} blocks do not make sets of {}", shape.ways))
            }
            () => Ok(shape),
        }
    }
}

impl fmt::Display for CacheShape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "blocks={},words={},ways={}", self.blocks, self.words, self.ways)?;
        if let Some((name, _)) = REPLACEMENTS[1..].iter().find(|(_, policy)| *policy == self.replacement) {
            write!(out, ",replace={name}")?;
        }
        let others = [
            (self.writes_through, ",write=through"),
            (!self.allocates_on_store, ",allocate=no"),
            (self.holds_instructions, ",holds=instructions"),
        ];
        others.into_iter().filter(|(is_so, _)| *is_so).try_for_each(|(_, text)| out.write_str(text))
    }
}

/// What is left out is as MARS's BHT Simulator has it at first.
impl FromStr for PredictorShape {
    type Err = String;

    fn from_str(text: &str) -> Result<PredictorShape, String> {
        let pairs = Pairs::new(text, &["entries", "bits", "scheme", "initial"])?;
        Ok(PredictorShape {
            entries: pairs.number("entries", 16, MOST_ENTRIES)?,
            bits: pairs.number("bits", 1, 7)?,
            is_counter: pairs.choice("scheme", &[("history", false), ("counter", true)])?,
            starts_taken: pairs.choice("initial", &[("not-taken", false), ("taken", true)])?,
        })
    }
}

impl fmt::Display for PredictorShape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "entries={},bits={}", self.entries, self.bits)?;
        let others = [(self.is_counter, ",scheme=counter"), (self.starts_taken, ",initial=taken")];
        others.into_iter().filter(|(is_so, _)| *is_so).try_for_each(|(_, text)| out.write_str(text))
    }
}
