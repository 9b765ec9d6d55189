(* Each function allocates 128 MB: kept, dropped, and outside the heap. *)
let () = Passtrace.start ()
let kept = ref []

let[@inline never] hoard () =
  for _ = 1 to 1000 do
    kept := Array.make 15_999 0 :: !kept
  done

let[@inline never] churn () =
  for _ = 1 to 1000 do
    ignore (Sys.opaque_identity (Array.make 15_999 0))
  done

let[@inline never] outside () =
  for _ = 1 to 1000 do
    ignore (Sys.opaque_identity (Bigarray.Array1.create Bigarray.char Bigarray.c_layout 128_000))
  done

let () =
  hoard ();
  churn ();
  outside ();
  Gc.full_major ();
  print_int (List.length !kept)
