"""`limbsmith search`: primes that suit the generator, and curves over them."""
