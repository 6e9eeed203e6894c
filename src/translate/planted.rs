//! Bugs that tests plant in the translator, to show that they would be caught.

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Bug {
    Lifting,
    Cloning,
    Rotation,
    Folding,
    Parameters,
    Ranges,
    Forwarding,
    WriteBack,
    DeadCode,
    Division,
    Scheduling,
    DeadStores,
    Selects,
    LoopStores,
    BulkLoops,
    FarCalls,
}

#[cfg(test)]
impl Bug {
    pub const ALL: [Bug; 16] = [
        Bug::Lifting,
        Bug::Cloning,
        Bug::Rotation,
        Bug::Folding,
        Bug::Parameters,
        Bug::Ranges,
        Bug::Forwarding,
        Bug::WriteBack,
        Bug::DeadCode,
        Bug::Division,
        Bug::Scheduling,
        Bug::DeadStores,
        Bug::Selects,
        Bug::LoopStores,
        Bug::BulkLoops,
        Bug::FarCalls,
    ];
}

#[cfg(test)]
thread_local! {
    pub static PLANTED: std::cell::Cell<Option<Bug>> = const { std::cell::Cell::new(None) };
}

#[cfg(test)]
pub fn planted(bug: Bug) -> bool {
    PLANTED.get() == Some(bug)
}

/// Never, outside tests.
#[cfg(not(test))]
pub const fn planted(_: Bug) -> bool {
    false
}
