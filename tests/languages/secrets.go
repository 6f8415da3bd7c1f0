// Works on several secrets, each between two calls of mark. With an argument, it leaks them.
package main

import (
	"os"
	"runtime"

	"limbsmith.local/f"
	"limbsmith.local/f/big"
	ring "limbsmith.local/f/fieldtype"
	"limbsmith.local/f/gf"
	"limbsmith.local/f/tower"
	"limbsmith.local/f/toy"
)

var sink int

//go:noinline
//go:nosplit
func mark() {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Each byte is cut to its mask, which keeps the value in range.
func secret(seed byte, size int, mask func(at int) byte) []byte {
	made := make([]byte, size)
	for at := range made {
		made[at] = seed * byte(2*at+1) & mask(at)
	}
	return made
}

func below(size int) func(int) byte {
	return func(at int) byte {
		if at >= size || at%8 == 7 {
			return 0
		}
		return 255
	}
}

func work(seed byte, leaks bool) {
	a := must(new(f.Element).SetBytes(secret(seed, f.Size, below(f.Size))))
	b := must(new(f.Element).SetBytes(secret(^seed, f.Size, below(f.Size))))
	var x, y f.Element
	x.Multiply(a, b).Subtract(&x, a).Add(&x, y.Negate(b)).Invert(&x)
	x.Swap(y.Select(a, b, int(seed&1)), int(seed>>1&1))
	_, isSquare := x.Sqrt(&x)
	sink += isSquare + y.Equal(a) + int(x.Bytes()[0])

	integer := must(new(big.Element).SetBytes(secret(seed, big.Size, below(24))))
	binary := must(new(gf.Element).SetBytes(secret(seed, gf.Size, below(8))))
	level := must(new(tower.Fp2).SetBytes(secret(seed, 16, below(16))))
	cells := must(new(ring.Element).SetBytes(secret(seed, 140, func(at int) byte { return 255 >> (at % 2 * 5) })))
	sink += int(integer.Multiply(integer, integer).Bytes()[0] + binary.Multiply(binary, binary).Bytes()[0])
	sink += int(level.Multiply(level, level).Bytes()[0] + cells.Multiply(cells, cells).Bytes()[0])

	var k [toy.ScalarSize]byte
	var whole [toy.PointSize]byte
	var p, q toy.Point
	k[toy.ScalarSize-1] = seed%29 + 1
	must(0, toy.ScalarBaseMult(&whole, &k))
	must(0, toy.ScalarMult(&whole, &k, &whole))
	scalar := must(new(toy.Scalar).SetBytesBE(k[:]))
	sink += q.ScalarMult(scalar, p.ScalarBaseMult(scalar)).Add(&q, &p).Equal(&p)
	if leaks {
		q.VarTimeDoubleScalarBaseMult(scalar, scalar, &p)
	}
}

func main() {
	runtime.LockOSThread()
	for _, seed := range []byte{0, 255, 0x5a, 0x81} {
		mark()
		work(seed, len(os.Args) > 1)
		mark()
	}
}
