// Agrees on a P-384 key with Go's own crypto/ecdh. docs/go.md says how to build it.
package main

import (
	"bytes"
	"crypto/ecdh"
	"crypto/rand"
	"fmt"
	"log"

	"limbsmith.local/secp384r1"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	theirs, err := ecdh.P384().GenerateKey(rand.Reader)
	check(err)

	var secret [secp384r1.ScalarSize]byte
	var public, shared [secp384r1.PointSize]byte
	_, err = rand.Read(secret[:])
	check(err)
	check(secp384r1.ScalarBaseMult(&public, &secret))

	// crypto/ecdh puts a 4 before x and y, and keeps only x of the shared point.
	check(secp384r1.ScalarMult(&shared, &secret, (*[secp384r1.PointSize]byte)(theirs.PublicKey().Bytes()[1:])))
	received, err := ecdh.P384().NewPublicKey(append([]byte{4}, public[:]...))
	check(err)
	key, err := theirs.ECDH(received)
	check(err)

	if !bytes.Equal(key, shared[:secp384r1.Size]) {
		log.Fatal("the keys differ")
	}
	fmt.Println("both sides have the same key")
}
