//! The loops that bench/languages/entrants.cc times, as a user of the crates would write them.

use std::hint::black_box;

macro_rules! loops {
    ($curve:path, $mul:ident, $scalarmult:ident) => {
        #[no_mangle]
        extern "C" fn $mul(calls: usize) {
            use $curve as curve;
            let (mut x, y) = black_box((curve::Elem::default(), curve::Elem::default()));
            for _ in 0..calls {
                x *= &y;
            }
            black_box(x);
        }

        const _: () = {
            use $curve as curve;
            type Point = [u8; curve::POINT_BYTES];

            #[no_mangle]
            extern "C" fn $scalarmult(calls: usize, out: &mut Point, scalar: &[u8; curve::SCALAR_BYTES], point: &Point) {
                for _ in 0..calls {
                    *out = curve::checked_scalarmult(scalar, point).unwrap();
                }
            }
        };
    };
}

loops!(native::secp384r1, rust_secp384r1_mul, rust_secp384r1_scalarmult);
loops!(native::x25519, rust_x25519_mul, rust_x25519_scalarmult);
loops!(plain::plain_secp384r1, rust_plain_secp384r1_mul, rust_plain_secp384r1_scalarmult);
loops!(plain::plain_x25519, rust_plain_x25519_mul, rust_plain_x25519_scalarmult);

/// Like ours, it starts from bytes and checks the point.
#[no_mangle]
extern "C" fn rustcrypto_ecdh(calls: usize, out: &mut [u8; 48], scalar: &[u8; 48], point: &[u8; 96]) {
    let secret = p384::SecretKey::from_slice(scalar).unwrap().to_nonzero_scalar();
    let encoded = [&[4], &point[..]].concat();
    for _ in 0..calls {
        let public = p384::PublicKey::from_sec1_bytes(black_box(&encoded)).unwrap();
        out.copy_from_slice(p384::ecdh::diffie_hellman(secret, public.as_affine()).raw_secret_bytes());
    }
}
