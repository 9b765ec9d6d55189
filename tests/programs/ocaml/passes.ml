let () = Passtrace.start ()
let () = Passtrace.start ()

(* Exactly so many MiB on a 64-bit machine, in blocks of 32 bytes. *)
let allocate mebibytes =
  for i = 1 to mebibytes * 32768 do
    ignore (Sys.opaque_identity (i, i, i))
  done

let fail () =
  allocate 40;
  raise Exit

let () =
  Printexc.record_backtrace true;
  Passtrace.record "forgotten" allocate 20;
  Passtrace.reset ();
  Passtrace.record_call "file" (fun () ->
      (try Passtrace.record_call "fails" fail with Exit -> Printexc.print_backtrace stdout);
      List.iter (Passtrace.record ~accumulate:true "typing" allocate) [ 10; 20 ];
      List.iter (Passtrace.record "emit" allocate) [ 11; 12 ]);
  print_endline (Passtrace.record "result" String.uppercase_ascii "report");
  Passtrace.print Format.std_formatter [];
  Passtrace.print Format.std_formatter [ `Alloc ]
