# All the programs in one run. Each loads a different part of the compiler or the machine.
import queens
import church
import primes
import towers
import sort
