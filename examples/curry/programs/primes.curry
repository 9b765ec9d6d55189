# Sieves a list: much short-lived garbage.
import prelude

let primes_up_to limit =
  let rec sieve candidates found =
    match candidates with
    | [] -> reverse found
    | p :: rest ->
      if p * p > limit then reverse_onto found candidates
      else sieve (filter (fun n -> n % p <> 0) rest) (p :: found)
  in
  sieve (range 2 limit) []

let primes =
  let found = primes_up_to 50000 in
  mark "sieved";
  show "primes up to 50000" (length found);
  show_list "the last three" (take 3 (reverse found))
