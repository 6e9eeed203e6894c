//! The optional instructions of this processor that translated code may use.

#[cfg(target_arch = "x86_64")]
use std::arch::is_x86_feature_detected as is_detected;

#[cfg(target_arch = "aarch64")]
use std::arch::is_aarch64_feature_detected as is_detected;

macro_rules! present {
    ($($name:tt)*) => { [$(($name, is_detected!($name))),*] };
}

/// The names of those that this processor has.
pub fn processor_features() -> impl Iterator<Item = &'static str> {
    #[cfg(target_arch = "x86_64")]
    let features = present!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "avx" "avx2" "fma" "bmi1" "bmi2" "lzcnt");
    #[cfg(target_arch = "aarch64")]
    let features = present!("lse" "fp16" "dotprod");
    features.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
}
