//! A suite as users write it in TOML. Every released version of this format must keep opening.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mipsc_core::isa::Reg;
use serde::Deserialize;
use toml::Spanned;

use super::picture;
use super::suite::{Case, Contents, DEFAULT_TIMEOUT, Matching, Suite, Text, Value, Values, limited, read, read_text};
use crate::error::{Error, shown};
use crate::units::{parse_display, parse_memory_size, parse_size, seconds};
use mipsc_assemble::Dialect;

const VERSION: i64 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<i64>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    version: i64,
    dialect: Option<Spanned<String>>,
    entry: Option<String>,
    delay_slots: bool,
    display: Option<Spanned<String>>,
    exception_file: Option<Spanned<PathBuf>>,
    before: Vec<Spanned<PathBuf>>,
    after: Vec<Spanned<PathBuf>>,
    files: Vec<Spanned<PathBuf>>,
    matching: Matching,
    limits: WrittenLimits,
    case: Vec<Spanned<WrittenCase>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenLimits {
    max_steps: Option<u64>,
    timeout: Option<Spanned<f64>>,
    max_output: Option<Spanned<toml::Value>>,
    stack: Option<Spanned<toml::Value>>,
    heap: Option<Spanned<toml::Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenValues {
    registers: BTreeMap<Spanned<String>, Value>,
    memory: BTreeMap<String, Contents>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenCase {
    name: Option<String>,
    input: Option<String>,
    input_file: Option<Spanned<PathBuf>>,
    output: Option<String>,
    output_file: Option<Spanned<PathBuf>>,
    keys: Option<Spanned<String>>,
    picture: Option<Spanned<PathBuf>>,
    status: u8,
    args: Vec<String>,
    seed: i64,
    points: Option<Spanned<f64>>,
    call: Option<String>,
    given: Option<WrittenValues>,
    expect: WrittenValues,
}

/// A suite's text, for locating its errors.
struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Reader<'_> {
    fn error(&self, span: Range<usize>, message: impl std::fmt::Display) -> Error {
        let number = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        let line: String = self.text.lines().nth(number).unwrap_or("").chars().take(200).collect();
        Error::Usage(format!("{}:{}: {message}\n{:>6} | {line}", shown(self.path), number + 1, number + 1))
    }

    fn parse<T: for<'a> Deserialize<'a>>(&self) -> Result<T, Error> {
        toml::from_str(self.text).map_err(|error| self.error(error.span().unwrap_or(0..0), error.message()))
    }

    /// A path beside the suite, which must be a file.
    fn file(&self, key: &str, name: &Spanned<PathBuf>) -> Result<PathBuf, Error> {
        let path = self.path.parent().unwrap_or(Path::new("")).join(name.get_ref());
        if path.is_file() {
            Ok(path)
        } else {
            Err(self.error(name.span(), format!("`{key}`: there is no file {}", shown(&path))))
        }
    }

    fn text_or_file(
        &self,
        key: &str,
        text: Option<String>,
        file: Option<Spanned<PathBuf>>,
    ) -> Result<Option<Text>, Error> {
        match (text, file) {
            (Some(_), Some(file)) => {
                Err(self.error(file.span(), format!("`{key}` and `{key}_file` cannot both be given")))
            }
            (_, Some(file)) => Text::read(&self.file(&format!("{key}_file"), &file)?).map(Some),
            (text, None) => Ok(text.map(|text| Text { plain: text.into_bytes(), as_saved: None })),
        }
    }

    fn size(
        &self,
        key: &str,
        value: Option<Spanned<toml::Value>>,
        parse: fn(&str) -> Result<u64, String>,
    ) -> Result<Option<u64>, Error> {
        let parsed = |value: Spanned<toml::Value>| {
            parse(value.get_ref().to_string().trim_matches('"'))
                .map_err(|why| self.error(value.span(), format!("`{key}`: {why}")))
        };
        value.map(parsed).transpose()
    }

    fn values(&self, written: WrittenValues, case: Range<usize>) -> Result<Values, Error> {
        let fits = |value: &Value, bits: u32| !matches!(value, Value::Number(number) if !(-1 << (bits - 1)..1 << bits).contains(number));
        for (label, contents) in &written.memory {
            let (values, bits) = contents.numbers();
            if !values.iter().all(|value| fits(value, bits)) {
                return Err(self.error(case, format!("`memory.{label}`: a value does not fit in {bits} bits")));
            }
        }
        let register =
            |(name, value): (Spanned<String>, Value)| match Reg::named(name.get_ref().trim_start_matches('$')) {
                None => Err(self.error(name.span(), format!("`{name}` is not a register"))),
                Some(_) if !fits(&value, 32) => {
                    Err(self.error(name.span(), format!("`{name}`: the value does not fit in 32 bits")))
                }
                Some(register) => Ok((register, value)),
            };
        Ok(Values {
            registers: written.registers.into_iter().map(register).collect::<Result<_, _>>()?,
            memory: written.memory,
        })
    }

    fn case(&self, written: Spanned<WrittenCase>, names: &mut BTreeSet<String>) -> Result<Case, Error> {
        let (span, written) = (written.span(), written.into_inner());
        let name = written.name.ok_or_else(|| self.error(span.clone(), "this case has no `name`"))?;
        if !names.insert(name.clone()) {
            return Err(self.error(span, format!("another case has the `name` {name:?}")));
        }
        if written.given.is_some() && written.call.is_none() {
            return Err(self.error(span, "`given` needs a `call`"));
        }
        if let Some(points) = written.points.as_ref().filter(|points| !(0.0..1e9).contains(points.get_ref())) {
            return Err(self.error(points.span(), "`points` must be a number, 0 or more"));
        }
        if let Some(keys) = written.keys.as_ref().filter(|_| written.input.is_some() || written.input_file.is_some()) {
            return Err(self.error(keys.span(), "`keys` are the case's input, so it cannot have other input too"));
        }
        let input = written.input.or(written.keys.map(Spanned::into_inner));
        let picture = |name: Spanned<PathBuf>| {
            picture::decode(&read(&self.file("picture", &name)?)?)
                .map_err(|why| self.error(name.span(), format!("`picture` must be a PNG file of the display: {why}")))
        };
        Ok(Case {
            picture: written.picture.map(picture).transpose()?,
            name,
            input: self.text_or_file("input", input, written.input_file)?.unwrap_or_default(),
            output: self.text_or_file("output", written.output, written.output_file)?,
            status: written.status,
            arguments: written.args,
            seed: written.seed as u64,
            points: written.points.map_or(1.0, Spanned::into_inner),
            call: written.call,
            given: self.values(written.given.unwrap_or_default(), span.clone())?,
            expected: self.values(written.expect, span)?,
        })
    }

    fn suite(&self, default_dialect: Dialect) -> Result<Suite, Error> {
        match self.parse::<Versioned>()?.version {
            None => return Err(self.error(0..0, format!("the suite must start with `version = {VERSION}`"))),
            Some(version) if *version.get_ref() != VERSION => {
                return Err(self.error(version.span(), format!("this mipsc reads `version` {VERSION}")));
            }
            Some(_) => {}
        }
        let written: Written = self.parse()?;
        let dialect = |name: Spanned<String>| {
            mipsc_assemble::dialect_named(name.get_ref()).ok_or_else(|| {
                self.error(
                    name.span(),
                    format!("`dialect` must be one of {}", mipsc_assemble::DIALECT_NAMES.join(", ")),
                )
            })
        };
        let timeout = |time: Spanned<f64>| {
            seconds(*time.get_ref()).map_err(|why| self.error(time.span(), format!("`timeout`: {why}")))
        };
        let paths = |key, names: &[Spanned<PathBuf>]| {
            names.iter().map(|name| self.file(key, name)).collect::<Result<Vec<_>, _>>()
        };
        let (limits, mut names) = (written.limits, BTreeSet::new());
        let cases =
            written.case.into_iter().map(|case| self.case(case, &mut names)).collect::<Result<Vec<Case>, _>>()?;
        let mut options = limited(written.dialect.map_or(Ok(default_dialect), dialect)?)
            .timeout(Some(limits.timeout.map_or(Ok(DEFAULT_TIMEOUT), timeout)?));
        options.settings.max_steps = limits.max_steps.or(options.settings.max_steps);
        options.settings.max_output =
            self.size("max_output", limits.max_output, parse_size)?.or(options.settings.max_output);
        options.heap = self.size("heap", limits.heap, parse_memory_size)?.or(options.heap);
        options.stack = self.size("stack", limits.stack, parse_memory_size)?;
        if let Some(display) = written.display {
            options.display = parse_display(display.get_ref())
                .map_err(|why| self.error(display.span(), format!("`display`: {why}")))?;
        }
        options.exception_file = paths("exception_file", written.exception_file.as_slice())?.pop();
        (options.entry, options.delay_slots, options.entry_is_optional) =
            (written.entry, written.delay_slots, cases.iter().all(|case| case.call.is_some()));
        let provided = |path: PathBuf| Ok((path.file_name().unwrap_or_default().into(), read(&path)?));
        let files = paths("files", &written.files)?.into_iter().map(provided).collect::<Result<_, Error>>()?;
        Ok(Suite {
            options,
            before: paths("before", &written.before)?,
            after: paths("after", &written.after)?,
            files,
            matching: written.matching,
            cases,
        })
    }
}

pub fn read_suite(path: &Path, dialect: Dialect) -> Result<Suite, Error> {
    let text = read_text(path)?;
    Reader { path, text: &text }.suite(dialect)
}
