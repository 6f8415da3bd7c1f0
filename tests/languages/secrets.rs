//! Works on several secrets, each between two calls of `mark`. With an argument, it leaks them.

use std::hint::black_box;

use f::{big, f as field, gf, r#type as ring, tower, toy};

#[no_mangle]
#[inline(never)]
extern "C" fn mark() {
    black_box(());
}

/// In range for every type, and never zero.
fn secret<const N: usize>(seed: u8) -> [u8; N] {
    let byte = |at: usize| seed.wrapping_mul(at as u8 * 2 + 1);
    std::array::from_fn(|at| byte(at) * u8::from(at + 1 < N && at % 8 != 7) | u8::from(at == 0))
}

#[inline(never)]
fn work(seed: u8, leaks: bool) {
    let [a, b] = [seed, !seed].map(|x| field::Elem::from_bytes(&secret(x)).unwrap());
    let (mut x, mut y) = ((a * b - a + -b).inv(), a.select(&b, seed & 1 == 1));
    x.cswap(&mut y, seed & 2 == 2);
    black_box((x.sqr().sqrt().unwrap().to_bytes(), y == a));

    let integer = big::Elem::from_bytes(&std::array::from_fn(|at| seed * u8::from(at < 24))).unwrap();
    let binary = gf::Elem::from_bytes(&secret(seed)).unwrap();
    let level = tower::Fp2::from_bytes(&secret(seed)).unwrap();
    let cells = ring::Elem::from_bytes(&std::array::from_fn(|at| seed >> (at % 2 * 5))).unwrap();
    black_box(((integer * integer).to_bytes(), (binary * binary).to_bytes()));
    black_box(((level * level).to_bytes(), (cells * cells).to_bytes()));

    let mut k = [0; toy::SCALAR_BYTES];
    k[toy::SCALAR_BYTES - 1] = seed % 29 + 1;
    let public = toy::checked_scalarmult_base(&k).unwrap();
    black_box(toy::checked_scalarmult(&k, &public));
    let p = toy::Point::mul_base(&k);
    black_box(p * toy::Scalar::from_bytes_be(&k).unwrap() + p == toy::Point::base());
    if leaks {
        black_box(p.mul2_vartime(&k, &k));
    }
}

fn main() {
    let leaks = std::env::args().len() > 1;
    work(1, leaks); // chooses the back ends
    for seed in black_box(vec![0, 255, 0x5a, 0x81]) {
        mark();
        work(seed, leaks);
        mark();
    }
}
