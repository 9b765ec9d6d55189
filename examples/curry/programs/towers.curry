# Cheap to run and costly to compile: each `let` doubles the size of the type.
import prelude

let tower =
  let t0 = (id, id) in
  let t1 = (t0, t0) in
  let t2 = (t1, t1) in
  let t3 = (t2, t2) in
  let t4 = (t3, t3) in
  let t5 = (t4, t4) in
  let t6 = (t5, t5) in
  let t7 = (t6, t6) in
  let t8 = (t7, t7) in
  let t9 = (t8, t8) in
  let t10 = (t9, t9) in
  let t11 = (t10, t10) in
  let t12 = (t11, t11) in
  let t13 = (t12, t12) in
  let t14 = (t13, t13) in
  let t15 = (t14, t14) in
  let left pair = let (x, _) = pair in x in
  let left4 pair = left (left (left (left pair))) in
  show "from the top of the tower" (left4 (left4 (left4 (left4 t15))) 16)
