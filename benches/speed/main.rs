//! `cargo bench`: every figure in docs/performance.md, as tables in Markdown.
//!
//! Name the parts to run only those: `cargo bench -- throughput latency`. With `chart` among them,
//! `throughput` also draws docs/speed.svg. MARS and mipsy are found through `MARS_JAR` and `MIPSY`.

mod chart;
mod debugger;
mod measure;
mod real;
mod scale;
mod shapes;
mod tools;
mod workloads;

fn main() {
    let named: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_wanted = |part: &str| named.iter().all(|name| name == "chart") || named.iter().any(|name| name == part);
    let bench = measure::Bench::new();
    if is_wanted("throughput") {
        let table = workloads::throughput(&bench, "workloads");
        if named.iter().any(|name| name == "chart") {
            std::fs::write(measure::repository("docs/speed.svg"), chart::draw(&table)).expect("docs/ is writable");
        }
        workloads::throughput(&bench, "extra");
    }
    if is_wanted("large") {
        workloads::throughput(&bench, "large");
    }
    if is_wanted("real") {
        real::measure(&bench);
    }
    let parts =
        [workloads::options, workloads::tiers, tools::latency, scale::measure, tools::measure, debugger::measure];
    let named_parts = ["options", "tiers", "latency", "scale", "tools", "debugger"].into_iter().zip(parts);
    named_parts.filter(|(name, _)| is_wanted(name)).for_each(|(_, part)| part(&bench));
}
