//! Checks a TOML suite, with the line of each mistake, and makes a [`Suite`] of it or of each of its exercises.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use mipsc_core::isa::Reg;
use mipsc_inspect::units::{parse_display, parse_memory_size, parse_size, seconds};
use serde::Deserialize;
use toml::Spanned;

use super::matching::{Matching, whole_pattern};
use super::picture;
use super::suite::{Case, DEFAULT_TIMEOUT, Status, Suite, Text, limited, read, read_text};
use super::toml_keys::{Versioned, Written, WrittenCase, WrittenMatching, WrittenValues};
use super::values::{Value, Values};
use crate::error::{Error, shown};
use mipsc_assemble::Dialect;

const VERSION: i64 = 1;

/// A suite's text, for locating its errors.
struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    /// The real paths of the files so far that students are not meant to see.
    private: RefCell<Vec<PathBuf>>,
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

    /// The same, for a file that no submission may include.
    fn private_file(&self, key: &str, name: &Spanned<PathBuf>) -> Result<PathBuf, Error> {
        self.file(key, name).inspect(|path| self.private.borrow_mut().extend(path.canonicalize()))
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
            (_, Some(file)) => Text::read(&self.private_file(&format!("{key}_file"), &file)?).map(Some),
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
        let fits = |value: &Value, bits: usize| match value {
            Value::Number(number) => (-1 << (bits - 1)..1 << bits).contains(number),
            Value::Label(_) => true,
            Value::Single(_) | Value::Double { .. } => false,
        };
        for (label, contents) in &written.memory {
            let (values, size) = contents.elements();
            if !values.iter().all(|value| fits(value, 8 * size)) {
                let why = format!("`memory.{label}`: a value does not fit in an integer of {} bits", 8 * size);
                return Err(self.error(case, why));
            }
        }
        let register = |(name, value): (Spanned<String>, Value)| {
            let why = match (Reg::named(name.get_ref().trim_start_matches('$')), &value) {
                (None, _) => "there is no such register",
                (Some(register), _) if fits(&value, 32) => return Ok((register, value)),
                (_, Value::Number(_)) => "the value does not fit in 32 bits",
                (Some(register), _) if !register.is_float() => "only a floating-point register holds a real number",
                (Some(register), Value::Double { .. }) if register.number() % 2 == 1 => {
                    "a double needs an even register"
                }
                (Some(register), _) => return Ok((register, value)),
            };
            Err(self.error(name.span(), format!("`{name}`: {why}")))
        };
        Ok(Values {
            registers: written.registers.into_iter().map(register).collect::<Result<_, _>>()?,
            memory: written.memory,
        })
    }

    /// A case's way of matching, and its tolerance. A tolerance alone asks for `numbers`.
    fn matching(
        &self,
        matching: Option<WrittenMatching>,
        tolerance: Option<&Spanned<f64>>,
        output: Option<&Text>,
        case: Range<usize>,
    ) -> Result<(Matching, f64), Error> {
        if let Some(tolerance) = tolerance.filter(|tolerance| !(0.0..f64::INFINITY).contains(tolerance.get_ref())) {
            return Err(self.error(tolerance.span(), "`tolerance` must be a number, 0 or more"));
        }
        let matching = match (matching.or(tolerance.map(|_| WrittenMatching::Numbers)), output) {
            (None | Some(WrittenMatching::Exact), _) => Matching::Exact,
            (Some(WrittenMatching::Numbers), _) => Matching::Numbers,
            (Some(WrittenMatching::Regex), Some(output)) => whole_pattern(&String::from_utf8_lossy(&output.plain))
                .map(Matching::Pattern)
                .map_err(|why| self.error(case, format!("`output` is not a regular expression: {why}")))?,
            // What a reference prints is no pattern.
            (Some(WrittenMatching::Trimmed | WrittenMatching::Regex), _) => Matching::Trimmed,
        };
        Ok((matching, tolerance.map_or(0.0, |tolerance| *tolerance.get_ref())))
    }

    fn status(&self, written: &Spanned<toml::Value>) -> Result<Status, Error> {
        match written.get_ref() {
            toml::Value::String(word) if word.eq_ignore_ascii_case("any") => Ok(Status::Any),
            &toml::Value::Integer(number) if let Ok(status) = number.try_into() => Ok(Status::Exactly(status)),
            _ => Err(self.error(written.span(), "`status` must be a number from 0 to 255, or \"any\"")),
        }
    }

    fn case(
        &self,
        written: Spanned<WrittenCase>,
        suite: &Written,
        names: &mut BTreeSet<String>,
    ) -> Result<Case, Error> {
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
            picture::decode(&read(&self.private_file("picture", &name)?)?)
                .map_err(|why| self.error(name.span(), format!("`picture` must be a PNG file of the display: {why}")))
        };
        let output = self.text_or_file("output", written.output, written.output_file)?;
        let (matching, tolerance) = self.matching(
            written.matching.or(suite.matching.filter(|_| written.tolerance.is_none())),
            written.tolerance.as_ref().or(suite.tolerance.as_ref()),
            output.as_ref(),
            span.clone(),
        )?;
        Ok(Case {
            picture: written.picture.map(picture).transpose()?,
            name,
            input: self.text_or_file("input", input, written.input_file)?.unwrap_or_default(),
            output,
            matching,
            tolerance,
            status: written.status.as_ref().or(suite.status.as_ref()).map(|status| self.status(status)).transpose()?,
            arguments: written.args,
            seed: written.seed as u64,
            points: written.points.map_or(1.0, Spanned::into_inner),
            random: written.random,
            clock: written.clock.or(suite.clock),
            is_hidden: written.hidden,
            call: written.call,
            given: self.values(written.given.unwrap_or_default(), span.clone())?,
            expected: self.values(written.expect, span)?,
        })
    }

    fn exercises(&self, dialect: Dialect) -> Result<Vec<Suite>, Error> {
        match self.parse::<Versioned>()?.version {
            None => return Err(self.error(0..0, format!("the suite must start with `version = {VERSION}`"))),
            Some(version) if *version.get_ref() != VERSION => {
                return Err(self.error(version.span(), format!("this mipsc reads `version` {VERSION}")));
            }
            Some(_) => {}
        }
        let mut whole: Written = self.parse()?;
        if let Some(name) = &whole.name {
            return Err(self.error(name.span(), "only a `[[case]]` or an `[[exercise]]` has a `name`"));
        }
        if whole.exercise.is_empty() {
            return Ok(vec![self.suite(whole, dialect)?]);
        }
        if let Some(case) = whole.case.first() {
            return Err(self.error(case.span(), "in a suite of exercises, a case is an `[[exercise.case]]`"));
        }
        let mut suites: Vec<Suite> = Vec::new();
        for exercise in std::mem::take(&mut whole.exercise) {
            let span = exercise.span();
            let mut written = exercise.into_inner();
            let name = written
                .name
                .take()
                .ok_or_else(|| self.error(span.clone(), "this exercise has no `name`"))?
                .into_inner();
            let mistake = match () {
                () if suites.iter().any(|suite| suite.exercise.as_ref() == Some(&name)) => {
                    "another exercise has this `name`"
                }
                () if written.version.is_some() || !written.exercise.is_empty() => {
                    "an exercise has no `version` or `exercise`"
                }
                () if written.case.is_empty() => "this exercise has no `[[exercise.case]]`",
                () => "",
            };
            if !mistake.is_empty() {
                return Err(self.error(span, mistake));
            }
            written.inherit(&whole);
            written.submit.get_or_insert_with(|| vec![format!("{name}.s")]);
            suites.push(Suite { exercise: Some(name), ..self.suite(written, dialect)? });
        }
        Ok(suites)
    }

    fn suite(&self, mut written: Written, default_dialect: Dialect) -> Result<Suite, Error> {
        let dialect = |name: Spanned<String>| {
            mipsc_assemble::dialect_named(&name.get_ref().to_ascii_lowercase()).ok_or_else(|| {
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
        let (cases, mut names) = (std::mem::take(&mut written.case), BTreeSet::new());
        let cases =
            cases.into_iter().map(|case| self.case(case, &written, &mut names)).collect::<Result<Vec<Case>, _>>()?;
        let limits = written.limits;
        let mut options = limited(written.dialect.map_or(Ok(default_dialect), dialect)?)
            .timeout(Some(limits.timeout.map_or(Ok(DEFAULT_TIMEOUT), timeout)?));
        options.settings.sanitize = written.sanitize.unwrap_or_default();
        options.settings.max_steps = limits.max_steps.or(options.settings.max_steps);
        options.settings.max_output =
            self.size("max_output", limits.max_output, parse_size)?.or(options.settings.max_output);
        options.heap = self.size("heap", limits.heap, parse_memory_size)?.or(options.heap);
        options.stack = self.size("stack", limits.stack, parse_memory_size)?;
        if let Some(display) = written.display {
            options.display = parse_display(display.get_ref())
                .map_err(|why| self.error(display.span(), format!("`display`: {why}")))?;
        }
        options.order = written.endian;
        options.exception_file = paths("exception_file", written.exception_file.as_slice())?.pop();
        (options.entry, options.delay_slots, options.entry_is_optional) =
            (written.entry, written.delay_slots.unwrap_or_default(), cases.iter().all(|case| case.call.is_some()));
        let provided = |path: PathBuf| Ok((path.file_name().unwrap_or_default().into(), read(&path)?));
        let files = paths("files", &written.files.unwrap_or_default())?
            .into_iter()
            .map(provided)
            .collect::<Result<_, Error>>()?;
        Ok(Suite {
            options,
            before: paths("before", &written.before.unwrap_or_default())?,
            after: paths("after", &written.after.unwrap_or_default())?,
            files,
            submit: written.submit.unwrap_or_default(),
            reference: written.reference.map(|name| self.private_file("reference", &name)).transpose()?,
            private: self.private.take(),
            cases,
            ..Suite::default()
        })
    }
}

pub fn read_suite(path: &Path, dialect: Dialect) -> Result<Vec<Suite>, Error> {
    let text = read_text(path)?;
    Reader { path, text: &text, private: RefCell::default() }.exercises(dialect)
}
