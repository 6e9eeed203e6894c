//! What every JSON report has in common.

/// The `version` field. Fields may be added to a report without raising it.
pub const VERSION: u32 = 1;
