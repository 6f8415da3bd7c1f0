// scripts/languages.py copies this folder beside the generated modules.
module timed

go 1.20

require (
	golang.org/x/sys v0.30.0 // indirect
	limbsmith.local/plain_secp384r1 v0.0.0
	limbsmith.local/secp384r1 v0.0.0
)

replace limbsmith.local/secp384r1 => ../native/go

replace limbsmith.local/plain_secp384r1 => ../plain/go
