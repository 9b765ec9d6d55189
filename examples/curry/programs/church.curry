# Arithmetic on Church numerals: all closures, partial applications and over-applications.
import prelude

let zero f x = x
let successor n f x = f (n f x)
let plus m n f x = m f (n f x)
let times m n f = m (n f)
let power base exponent = exponent base
let predecessor n f x = n (fun g h -> h (g f)) (fun _ -> x) id

let rec numeral n = if n = 0 then zero else successor (numeral (n - 1))
let to_int n = n (add 1) 0

let church =
  show "6 * 7 + 1" (to_int (plus (times (numeral 6) (numeral 7)) (numeral 1)));
  show "1000 - 1" (to_int (predecessor (numeral 1000)));
  show "3 ^ 12" (to_int (power (numeral 3) (numeral 12)))
