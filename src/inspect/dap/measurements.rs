//! mipsc's own requests for counts, caches and predictors, which follow the run in both directions.

use serde_json::{Value, json};

use super::strings;
use crate::debug::{Session, label_for};
use crate::models::report::{CacheReport, PredictorReport, by_line};
use crate::models::{Cache, Models};

const MOST_BLOCKS_LISTED: usize = 1024;

pub fn set_models(session: &mut Session, arguments: &Value) -> Result<Value, String> {
    let caches = strings(&arguments["caches"]).map(str::parse).collect::<Result<Vec<_>, _>>()?;
    let predictors = strings(&arguments["predictors"]).map(str::parse).collect::<Result<Vec<_>, _>>()?;
    let counts = arguments["counts"] == true;
    let is_wanted = counts || !caches.is_empty() || !predictors.is_empty();
    let program = &session.assembly.program;
    session.set_models(is_wanted.then(|| Models::new(program, &caches, &predictors, counts))).map(|()| json!({}))
}

pub fn describe(session: &Session) -> Value {
    let machine = session.machine();
    let program = machine.program;
    let steps = machine.user_steps();
    let Some(models) = session.models() else { return json!({"instructions": steps}) };
    let with_blocks = |cache: &Cache| {
        let block = |(number, line)| {
            let address = cache.address_in(line);
            json!({
                "set": number / cache.shape.ways as usize,
                "address": address.map(|address| format!("{address:#010x}")),
                "label": address.and_then(|address| label_for(program, address)),
                "dirty": line.is_dirty,
                "last": cache.last_access().filter(|last| last.0 == number).map(|last| if last.1 { "hit" } else { "miss" }),
            })
        };
        let mut described = json!(CacheReport::new(cache, program));
        described["blocks"] = cache.lines.iter().take(MOST_BLOCKS_LISTED).enumerate().map(block).collect();
        described
    };
    json!({
        "instructions": steps,
        "lines": by_line(program, &models.counts(), |count| json!({"instructions": count})),
        "caches": models.caches.iter().map(with_blocks).collect::<Vec<Value>>(),
        "predictors": models.predictors.iter().map(|it| PredictorReport::new(it, program)).collect::<Vec<_>>(),
    })
}
