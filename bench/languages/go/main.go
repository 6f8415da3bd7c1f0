// The loops that bench/languages/entrants.cc times. C calls each once for a whole batch.
package main

import "C"

import (
	"crypto/ecdh"
	"unsafe"

	"limbsmith.local/plain_secp384r1"
	"limbsmith.local/plain_secp384r1/plain_x25519"
	"limbsmith.local/secp384r1"
	"limbsmith.local/secp384r1/x25519"
)

func multiply[Scalar, Point any](work func(*Point, *Scalar, *Point) error, calls uintptr, out, scalar, point unsafe.Pointer) {
	for ; calls > 0; calls-- {
		if err := work((*Point)(out), (*Scalar)(scalar), (*Point)(point)); err != nil {
			panic(err)
		}
	}
}

//export go_secp384r1_mul
func go_secp384r1_mul(calls uintptr) {
	for x, y := new(secp384r1.Element), new(secp384r1.Element); calls > 0; calls-- {
		x.Multiply(x, y)
	}
}

//export go_secp384r1_scalarmult
func go_secp384r1_scalarmult(calls uintptr, out, scalar, point unsafe.Pointer) {
	multiply(secp384r1.ScalarMult, calls, out, scalar, point)
}

//export go_x25519_mul
func go_x25519_mul(calls uintptr) {
	for x, y := new(x25519.Element), new(x25519.Element); calls > 0; calls-- {
		x.Multiply(x, y)
	}
}

//export go_x25519_scalarmult
func go_x25519_scalarmult(calls uintptr, out, scalar, point unsafe.Pointer) {
	multiply(x25519.ScalarMult, calls, out, scalar, point)
}

//export go_plain_secp384r1_mul
func go_plain_secp384r1_mul(calls uintptr) {
	for x, y := new(plain_secp384r1.Element), new(plain_secp384r1.Element); calls > 0; calls-- {
		x.Multiply(x, y)
	}
}

//export go_plain_secp384r1_scalarmult
func go_plain_secp384r1_scalarmult(calls uintptr, out, scalar, point unsafe.Pointer) {
	multiply(plain_secp384r1.ScalarMult, calls, out, scalar, point)
}

//export go_plain_x25519_mul
func go_plain_x25519_mul(calls uintptr) {
	for x, y := new(plain_x25519.Element), new(plain_x25519.Element); calls > 0; calls-- {
		x.Multiply(x, y)
	}
}

//export go_plain_x25519_scalarmult
func go_plain_x25519_scalarmult(calls uintptr, out, scalar, point unsafe.Pointer) {
	multiply(plain_x25519.ScalarMult, calls, out, scalar, point)
}

// Making a key costs a multiplication of its own, so that is done once.
var private *ecdh.PrivateKey

//export go_standard_ecdh
func go_standard_ecdh(calls uintptr, out, scalar, point unsafe.Pointer) {
	if private == nil {
		private, _ = ecdh.P384().NewPrivateKey((*[48]byte)(scalar)[:])
	}
	for encoded := append([]byte{4}, (*[96]byte)(point)[:]...); calls > 0; calls-- {
		public, _ := ecdh.P384().NewPublicKey(encoded)
		secret, _ := private.ECDH(public)
		copy((*[48]byte)(out)[:], secret)
	}
}

func main() {}
