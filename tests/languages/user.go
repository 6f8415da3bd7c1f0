// Uses each kind of type in the module of tests/python/languages.py, which has the answers.
package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"limbsmith.local/f"
	"limbsmith.local/f/big"
	ring "limbsmith.local/f/fieldtype"
	"limbsmith.local/f/gf"
	"limbsmith.local/f/host"
	"limbsmith.local/f/tower"
	"limbsmith.local/f/toy"
)

func pattern(size, seed int) []byte {
	made := make([]byte, size)
	for at := range made[1:] {
		made[at] = byte(seed + 37*at*at + 11*at)
	}
	return made
}

func must[T any](value T, err error) T {
	require(err == nil)
	return value
}

func fails[T any](_ T, err error) bool {
	return err != nil
}

func require(holds bool) {
	if !holds {
		panic("a check failed")
	}
}

func panics(work func()) (did bool) {
	defer func() { did = recover() != nil }()
	work()
	return
}

func fields(out io.Writer) {
	a, b := must(new(f.Element).SetBytes(pattern(16, 1))), must(new(f.Element).SetBytes(pattern(16, 2)))
	var x, y f.Element
	x.Multiply(a, b).Add(&x, a).Subtract(&x, b).Multiply(&x, y.Invert(b).Negate(&y))
	fmt.Fprintf(out, "field %x\n", x.Square(&x).MulSmall(&x, 1000).Bytes())
	x.Move(&y, a, b, a, b, a, b, a, b)
	fmt.Fprintf(out, "formula %x%x\n", x.Bytes(), y.Bytes())
	x.Select(a, b, 1).Swap(y.Set(b), 1)
	fmt.Fprintf(out, "chosen %x%x\n", x.Bytes(), y.Bytes())
	require(fails(y.SetBytes(bytes.Repeat([]byte{255}, f.Size))) && fails(y.SetBytes(nil)))
	require(a.Equal(b) == 0 && a.Equal(&y) == 1)
	_, isSquare := x.Sqrt(y.Square(a))
	_, isOther := x.Sqrt(y.Negate(&y))
	require(isSquare == 1 && isOther == 0)

	var product [3]int64
	host.Loop(&[3]int64{-2}, 0, &product, 3, 0)
	require((product[0]+product[1]<<21+product[2]<<41+6)%(1<<61-1) == 0)
}

func otherRings(out io.Writer) {
	a, b := must(new(big.Element).SetBytes(pattern(25, 3))), must(new(big.Element).SetBytes(pattern(25, 4)))
	fmt.Fprintf(out, "integer %x\n", a.Multiply(a, b).Bytes())
	require(fails(b.SetBytes(bytes.Repeat([]byte{128}, big.Size))) && panics(func() { b.Square(a) }))
	c, d := must(new(gf.Element).SetBytes(pattern(9, 5))), must(new(gf.Element).SetBytes(pattern(9, 6)))
	fmt.Fprintf(out, "binary %x\n", c.Multiply(c, d).Bytes())
	var x [2]tower.Fp2
	var y [2]ring.Element
	for i := range x {
		must(x[i].SetBytes(append(pattern(8, 7+2*i), pattern(8, 8+2*i)...)))
		var cells []byte
		for at := 0; at < 70; at++ {
			cells = append(cells, byte(1+i+29*at*at), byte((1+i+29*at*at)%2048>>8))
		}
		must(y[i].SetBytes(cells))
	}
	fmt.Fprintf(out, "tower %x\n", x[0].Multiply(&x[0], &x[1]).Bytes())
	fmt.Fprintf(out, "ring %x\n", y[0].Multiply(&y[0], &y[1]).Bytes())
}

func curve() (whole [toy.PointSize]byte, point [toy.EncodedSize]byte) {
	var small [8]toy.Scalar
	for at := range small[1:] {
		small[at+1].Add(&small[at], new(toy.Scalar).One())
	}
	require(toy.ScalarBaseMult(&whole, (*[toy.ScalarSize]byte)(small[5].BytesBE())) == nil)
	require(toy.ScalarMult(&whole, (*[toy.ScalarSize]byte)(small[7].BytesBE()), &whole) == nil)
	var p, q toy.Point
	_, err := p.SetBytes(q.ScalarBaseMult(&small[5]).BytesCompressed())
	require(err == nil)
	q.VarTimeDoubleScalarBaseMult(&small[3], &small[7], &p)
	p.ScalarMult(small[0].Multiply(&small[5], &small[7]), &p).Add(&p, &q)
	copy(point[:], p.Add(&p, q.Negate(toy.NewGeneratorPoint())).Bytes())
	return
}

func everything() string {
	var out bytes.Buffer
	fields(&out)
	otherRings(&out)
	whole, point := curve()
	fmt.Fprintf(&out, "whole %x\npoint %x\n", whole, point)
	return out.String()
}

// New goroutines, whose stacks must grow, while the collector and the profiler interrupt them.
func stress(wanted string) {
	runtime.SetCPUProfileRate(5000)
	require(pprof.StartCPUProfile(io.Discard) == nil)
	defer pprof.StopCPUProfile()
	for start := time.Now(); time.Since(start) < time.Second; {
		var running sync.WaitGroup
		for at := 0; at < 8; at++ {
			running.Add(1)
			go func() {
				defer running.Done()
				for turn := 0; turn < 50; turn++ {
					curve()
				}
				require(everything() == wanted)
			}()
		}
		runtime.GC()
		running.Wait()
	}
}

func main() {
	printed := everything()
	require(panics(func() { new(toy.Point).Negate(new(toy.Point)) }) && fails(new(toy.Point).SetBytes(nil)))
	if len(os.Args) > 1 {
		stress(printed)
	} else {
		require(testing.AllocsPerRun(3, func() { curve() }) == 0)
	}
	fmt.Println(printed + "~ " + f.Backend())
}
