//! Prints how many words of the stack differ after a whole operation on two secrets.

use std::hint::black_box;
use std::mem::MaybeUninit;

use f::toy::{scalarmult, scalarmult_base, POINT_BYTES, SCALAR_BYTES};

const WORDS: usize = 1 << 15;

#[inline(never)]
fn exchange_stack(kept: &mut [u64]) {
    let mut stack = MaybeUninit::<[u64; WORDS]>::uninit();
    let start = black_box(stack.as_mut_ptr().cast::<u64>());
    for (at, word) in kept.iter_mut().enumerate() {
        unsafe {
            *word = start.add(at).read_volatile();
            start.add(at).write_volatile(0);
        }
    }
}

fn main() {
    let (mut out, mut point, mut scalar) = ([0; POINT_BYTES], [0; POINT_BYTES], [1; SCALAR_BYTES]);
    scalarmult_base(&mut point, &scalar);
    let (mut stack, mut seen) = (vec![0; WORDS], Vec::new());
    for secret in [0x11, 0x5a, 0xc3] {
        scalar.fill(secret);
        exchange_stack(&mut stack);
        scalarmult(&mut out, &scalar, &point);
        scalarmult_base(&mut out, &scalar);
        exchange_stack(&mut stack);
        seen.push(stack.clone());
    }
    // The top of it has this program's own counters.
    let pairs = seen[1].iter().zip(&seen[2]).take(WORDS - 16);
    print!("{}", pairs.filter(|(x, y)| x != y).count());
}
