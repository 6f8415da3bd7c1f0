//! Prints how many of RustCrypto's P-384 key agreements run in a second.

use std::{hint::black_box, time::Instant};

fn main() {
    const CALLS: u32 = 100;
    let secret = p384::SecretKey::from_slice(&[0x5a; 48]).unwrap();
    let (scalar, public) = (secret.to_nonzero_scalar(), secret.public_key());
    let start = Instant::now();
    for _ in 0..CALLS {
        black_box(p384::ecdh::diffie_hellman(black_box(scalar), public.as_affine()));
    }
    println!("{}", f64::from(CALLS) / start.elapsed().as_secs_f64());
}
