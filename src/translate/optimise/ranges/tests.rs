//! Whatever a fact says must hold of real numbers.

use fastrand::Rng;
use mipsc_core::isa::Comparison::*;

use super::Fact;
use crate::translate::ir::Binary;
use crate::translate::ir::fold::evaluate;

/// A word, and some fact that holds of it.
fn sample(rng: &mut Rng) -> (u32, Fact) {
    let near = |rng: &mut Rng| [0, 1 << 31, 1 << 16, rng.u32(..)][rng.usize(..4)].wrapping_add(rng.i32(-9..9) as u32);
    let reach = |rng: &mut Rng| [0, rng.i64(0..9), rng.i64(0..1 << 31)][rng.usize(..3)];
    let word = near(rng);
    let (low, high) = (i64::from(word) - reach(rng), i64::from(word) + reach(rng));
    (word, if rng.bool() { Fact::constant(word).with_range(low, high) } else { Fact::range(low, high) })
}

#[test]
fn facts_hold_of_the_results() {
    let mut rng = Rng::with_seed(1);
    let comparisons = [Eq, Ne, Lt, Ge, Le, Gt, Below, NotBelow];
    let signs = [true, false].into_iter().flat_map(|signed| [Binary::MulHigh { signed }, Binary::Div { signed }]);
    let plain = [
        Binary::Add,
        Binary::Sub,
        Binary::Mul,
        Binary::And,
        Binary::Or,
        Binary::Xor,
        Binary::ShiftLeft,
        Binary::ShiftRight,
        Binary::ShiftRightSigned,
    ];
    let operations: Vec<Binary> = plain.into_iter().chain(signs).chain(comparisons.map(Binary::Compare)).collect();
    for _ in 0..200_000 {
        let ((left, of_left), (right, of_right)) = (sample(&mut rng), sample(&mut rng));
        let holds = |word: u32, fact: Fact| {
            assert!(
                Fact::constant(word).implies(fact),
                "{word}, {fact:?} from {left} {of_left:?}, {right} {of_right:?}"
            )
        };
        for &op in &operations {
            evaluate(op, left, right)
                .into_iter()
                .for_each(|result| holds(result as u32, Fact::binary(op, of_left, of_right)));
        }
        for comparison in
            comparisons.into_iter().filter(|&comparison| evaluate(Binary::Compare(comparison), left, right) == Some(1))
        {
            let (first, second) = Fact::assume(comparison, of_left, of_right).unwrap();
            holds(left, first);
            holds(right, second);
        }
        holds(left, of_left.join(of_right));
        holds(left.wrapping_add(right), of_left.plus(right));
        if right != 0 {
            holds(left % right, Fact::remainder(of_left, of_right, false));
            holds((left as i32).wrapping_rem(right as i32) as u32, Fact::remainder(of_left, of_right, true));
        }
    }
}
