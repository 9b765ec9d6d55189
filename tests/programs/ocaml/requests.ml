let () =
  Passtrace.start ();
  Passtrace.fiber_switch 1;
  Passtrace.record_call "accept" (fun () ->
      Passtrace.async_begin "GET" 7;
      Passtrace.arg_int "fd" (-3);
      Passtrace.fiber_switch 2;
      Passtrace.record_call "work" (fun () ->
          Passtrace.link 7;
          Passtrace.arg_real "load" 0.5;
          Passtrace.arg_text "user" "ann");
      Passtrace.fiber_switch 1;
      Passtrace.async_end 7)
