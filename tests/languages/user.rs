//! Uses each kind of type in the crate of tests/python/languages.py, which has the answers.

use f::{big, f as field, gf, host, r#type as ring, tower, toy};

fn pattern<const N: usize>(seed: usize) -> [u8; N] {
    std::array::from_fn(|at| (seed + 37 * at * at + 11 * at) as u8 * u8::from(at < N - 1))
}

fn show(label: &str, parts: &[&[u8]]) {
    let digits: Vec<_> = parts.concat().iter().map(|x| format!("{x:02x}")).collect();
    println!("{label} {}", digits.concat());
}

fn panics<T>(work: impl FnOnce() -> T + std::panic::UnwindSafe) -> bool {
    std::panic::catch_unwind(work).is_err()
}

fn fields() {
    let [a, b] = [1, 2].map(|seed| field::Elem::from_bytes(&pattern(seed)).unwrap());
    let mut x = a * b + a;
    x -= &b;
    x *= -b.inv();
    show("field", &[&x.sqr().mul_small(1000).to_bytes()]);
    let (first, second) = a.r#move(&b, &a, &b, &a, &b, &a, &b);
    show("formula", &[&first.to_bytes(), &second.to_bytes()]);
    let (mut x, mut y) = (a.select(&b, false), b);
    x.cswap(&mut y, true);
    show("chosen", &[&x.to_bytes(), &y.to_bytes()]);
    assert!(a != b && a == y && field::Elem::from_bytes(&[255; field::BYTES]).is_none());
    assert!(a.sqr().sqrt().unwrap().sqr() == a.sqr() && (-a.sqr()).sqrt().is_none());

    let elements: [_; 8] = std::array::from_fn(|at| a.mul_small(at as u32) - b);
    let (group, mut squares) = (field::ElemX8::from(&elements), elements);
    let (mut inverses, mut same) = (group, [false; 8]);
    field::sqr_batch(&mut squares, &elements);
    field::inv_x8(&mut inverses, &group);
    field::equal_x8(&mut same, &(group * group * inverses), &group);
    assert!(same == [true; 8] && (group * group).to_array() == squares);
    assert!(panics(move || field::sqr_batch(&mut squares[1..], &elements)));

    #[cfg(feature = "subtle")]
    {
        use subtle::{ConditionallySelectable, ConstantTimeEq};
        assert!(field::Elem::conditional_select(&a, &b, a.ct_eq(&y)) == b);
        assert!(field::Elem::conditional_select(&a, &b, a.ct_eq(&b)) == a);
    }
    #[cfg(feature = "zeroize")]
    {
        zeroize::Zeroize::zeroize(&mut x);
        assert!(x == field::Elem::default());
    }
}

/// As a program for the first release of the crate did.
fn in_place() {
    let (mut x, mut y, mut bytes) = (field::Elem::default(), field::Elem::default(), [0; 16]);
    assert_eq!(field::from_bytes(&mut x, &pattern(1)), 0);
    field::neg(&mut y, &x);
    field::cswap(&mut x, &mut y, 1);
    field::to_bytes(&mut bytes, &y);
    assert_eq!(bytes, pattern(1));
    let mut product = [0; 3];
    unsafe { host::r#loop(&[-2, 0, 0], 0, &mut product, 3, 0) };
    let value = product[0] + (product[1] << 21) + (product[2] << 41);
    assert_eq!((value + 6) % ((1 << 61) - 1), 0);
}

fn other_rings() {
    let [a, b] = [3, 4].map(|seed| big::Elem::from_bytes(&pattern(seed)).unwrap());
    show("integer", &[&(a * b).to_bytes()]);
    assert!(big::Elem::from_bytes(&[128; big::BYTES]).is_none() && panics(|| a * b * a));
    let [a, b] = [5, 6].map(|seed| gf::Elem::from_bytes(&pattern(seed)).unwrap());
    show("binary", &[&(a * b).to_bytes()]);
    let [a, b] = [7, 9].map(|seed| {
        let bytes = [pattern::<8>(seed), pattern(seed + 1)].concat();
        tower::Fp2::from_bytes(&bytes.try_into().unwrap()).unwrap()
    });
    show("tower", &[&(a * b).to_bytes()]);
    let [a, b] = [1, 2].map(|seed: usize| {
        let cell = |at: usize| ((seed + 29 * at * at) % 2048).to_le_bytes();
        ring::Elem::from_bytes(&std::array::from_fn(|at| cell(at / 2)[at % 2])).unwrap()
    });
    show("ring", &[&(a * b).to_bytes()]);
    assert!(ring::Elem::from_bytes(&[8; ring::BYTES]).is_none());
}

fn curve() {
    let [three, five, seven] = [3, 5, 7].map(|last| {
        let mut bytes = [0; toy::SCALAR_BYTES];
        bytes[toy::SCALAR_BYTES - 1] = last;
        bytes
    });
    let public = toy::checked_scalarmult_base(&five).unwrap();
    show("whole", &[&toy::checked_scalarmult(&seven, &public).unwrap()]);
    assert!(toy::checked_scalarmult(&seven, &[255; toy::POINT_BYTES]).is_none());
    let scalar = toy::Scalar::from_bytes_be(&five).unwrap() * toy::Scalar::from_bytes_be(&seven).unwrap();
    let p = toy::Point::decode(&toy::Point::mul_base(&five).encode(true)).unwrap();
    show("point", &[&(p * scalar + p.mul2_vartime(&three, &seven) - toy::Point::base()).encode(false)]);
    assert!(p + -p == toy::Point::default() && toy::Point::default().encode(true).len() == 1);
    assert!(toy::Point::decode(&[]).is_none() && toy::Point::decode(&[2; 99]).is_none());
}

fn main() {
    std::panic::set_hook(Box::new(|cause| eprintln!("{cause}")));
    fields();
    in_place();
    other_rings();
    curve();
    println!("~ {}", field::backend());
}
