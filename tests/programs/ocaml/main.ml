(* A block of n fields takes n + 1 words, so each function's total is known. *)
let () = Passtrace.start ()

let keep value = ignore (Sys.opaque_identity value)

let[@inline never] build () =
  for i = 1 to 50_000_000 do
    keep (i, i, i) (* 1,600 MB *)
  done

let[@inline always] pair i = Sys.opaque_identity (i, i, i) (* 160 MB *)

let[@inline never] index () =
  for i = 1 to 5_000_000 do
    keep (pair i)
  done

let () =
  Passtrace.record_call "build" build;
  Passtrace.record_call "index" index
