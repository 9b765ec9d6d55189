let word_bytes : int = Sys.word_size / 8

(* Not through [stderr], whose lock the code that a sample interrupts may hold. *)
external complain : string -> unit = "passtrace_ml_complain" [@@noalloc]

module Frames = struct
  (* stubs.c reads these fields by position. *)
  type frame = { name : int; file : int; line : int }

  external intern : string -> int = "passtrace_ml_intern" [@@noalloc]

  (* Stdlib__List.map is Stdlib.List.map, and Dune__exe__Main.build is Main.build. *)
  let source_name (name : string) : string =
    let length = String.length name in
    let unit_end = Option.value (String.index_opt name '.') ~default:length in
    let separates at =
      at + 2 < unit_end && String.sub name at 2 = "__" && 'A' <= name.[at + 2] && name.[at + 2] <= 'Z'
    in
    let rec split first at =
      if at >= unit_end then [ String.sub name first (length - first) ]
      else if separates at then String.sub name first (at - first) :: split (at + 2) (at + 2)
      else split first (at + 1)
    in
    match split 0 0 with
    | "Dune__exe" :: (_ :: _ as path) | path -> String.concat "." path

  (* A return address stands for several frames where calls were inlined, innermost first, and for
     none without debug information. *)
  let rec decode (raw : Printexc.raw_backtrace_slot) : frame list =
    match Printexc.convert_raw_backtrace_slot raw with
    | exception Failure _ -> []
    | slot -> (
        let callers = Option.fold (Printexc.get_raw_backtrace_next_slot raw) ~none:[] ~some:decode in
        match Printexc.Slot.location slot with
        | None -> callers
        | Some { filename; line_number = line; _ } ->
            let name = Option.fold (Printexc.Slot.name slot) ~none:filename ~some:source_name in
            { name = intern name; file = intern filename; line } :: callers)

  (* Decoding each sample anew would be slow, and would add to the allocation that passes report.
     Entries are immutable, so domains share the cache without a lock. *)
  let cached_decoder () : Printexc.raw_backtrace -> frame list array =
    let cache = Array.make 16384 None in
    let frames_at raw =
      let index = Hashtbl.hash raw land (Array.length cache - 1) in
      match cache.(index) with
      | Some (known, frames) when known == raw -> frames
      | _ ->
          let frames = decode raw in
          cache.(index) <- Some (raw, frames);
          frames
    in
    fun stack ->
      Array.init (Printexc.raw_backtrace_length stack) (fun depth ->
          frames_at (Printexc.get_raw_backtrace_slot stack depth))
end

module Sampler = struct
  external create_heap : unit -> unit = "passtrace_ml_create_heap" [@@noalloc]

  external sample_alloc : bytes:int -> block_bytes:int -> Frames.frame list array -> int
    = "passtrace_ml_sample_alloc"
  [@@noalloc]

  external sample_free : int -> unit = "passtrace_ml_sample_free" [@@noalloc]

  let default_sample_bytes : int = 32 * 1024
  let stack_depth : int = 128

  let sample_bytes () : int =
    let scale number = function
      | "" -> number
      | "K" -> number lsl 10
      | "M" -> number lsl 20
      | "G" -> number lsl 30
      | _ -> 0
    in
    match Sys.getenv_opt "PASSTRACE_SAMPLE_BYTES" with
    | None | Some "" -> default_sample_bytes
    | Some text -> (
        match Scanf.sscanf text "%10u%s%!" scale with
        | bytes when 1 <= bytes && bytes <= 1 lsl 30 -> max bytes word_bytes
        | _ | (exception (Scanf.Scan_failure _ | Failure _ | End_of_file)) ->
            complain "PASSTRACE_SAMPLE_BYTES must be from 1 to 1G; using 32K";
            default_sample_bytes)

  (* Memprof also samples memory outside the heap, such as a Bigarray's data, which malloc counts.
     The field is read by position because 4.11 has a boolean there: [source] came with 4.12, and
     its first two constructors are the ones in the heap. *)
  let is_in_heap (block : Gc.Memprof.allocation) : bool =
    (Obj.obj (Obj.field (Obj.repr block) 2) : int) < 2

  (* A partial application is built by the runtime's glue, in 4 or 5 words, and its caller is rightly
     charged. Any other block without a place is marked, lest its caller take the blame. *)
  let unplaced_marker () : Gc.Memprof.allocation -> Frames.frame list array -> unit =
    let marker = [ { Frames.name = Frames.intern "(no debug information)"; file = 0; line = 0 } ] in
    let seen = ref 0 and unplaced = ref 0 and has_complained = ref false in
    fun block stack ->
      incr seen;
      if Array.length stack > 0 && stack.(0) = [] && block.size <> 4 && block.size <> 5 then begin
        stack.(0) <- marker;
        incr unplaced;
        (* Even with -g, the compiler leaves a few allocations without a place. *)
        if !unplaced >= 16 && !unplaced * 10 >= !seen && not !has_complained then begin
          has_complained := true;
          complain
            "code with no debug information is allocating, and its functions cannot be named; \
             compile and link it with -g"
        end
      end

  let run () : unit =
    let interval = sample_bytes () in
    let frames_of = Frames.cached_decoder () in
    let mark_if_unplaced = unplaced_marker () in
    let alloc (block : Gc.Memprof.allocation) : int option =
      if is_in_heap block then begin
        let stack = frames_of block.callstack in
        mark_if_unplaced block stack;
        Some
          (sample_alloc ~bytes:(block.n_samples * interval)
             ~block_bytes:((block.size + 1) * word_bytes)
             stack)
      end
      else None
    in
    create_heap ();
    ignore
      (Gc.Memprof.start
         ~sampling_rate:(float word_bytes /. float interval)
         ~callstack_size:stack_depth
         { alloc_minor = alloc; alloc_major = alloc; promote = Option.some;
           dealloc_minor = sample_free; dealloc_major = sample_free })

  let lacks_memprof () : bool =
    match String.split_on_char '.' Sys.ocaml_version with
    | "5" :: ("0" | "1" | "2") :: _ -> true
    | _ -> false

  let start () : unit =
    match Sys.getenv_opt "PASSTRACE_ALLOC" with
    | Some "off" -> ()
    | _ when lacks_memprof () ->
        complain
          ("OCaml " ^ Sys.ocaml_version
         ^ " has no Gc.Memprof, so allocation is recorded per pass but not per function; build \
            with OCaml 4.14, or 5.3 or later")
    | _ -> (
        try run ()
        with Failure _ ->
          complain
            "Gc.Memprof is in use, so allocation is recorded per pass but not per function; switch \
             off the other profiler")
end

external claim_start : unit -> bool = "passtrace_ml_claim_start" [@@noalloc]
external start_recording : string option -> unit = "passtrace_ml_start"
external is_recording : unit -> bool = "passtrace_ml_is_recording" [@@noalloc]

let start ?(file : string option) () : unit =
  if claim_start () then
    match start_recording file with
    | exception Failure cause -> complain ("cannot start recording: " ^ cause)
    | () -> if is_recording () then Sampler.start ()

(* In bytes. stubs.c reads these fields by position. *)
type figures = { allocated : float; heap : float; top_heap : float }

external set_up_passes : unit -> unit = "passtrace_ml_set_up_passes" [@@noalloc]
external pass_begin : string -> bool -> figures -> unit = "passtrace_ml_pass_begin" [@@noalloc]
external pass_end : figures -> unit = "passtrace_ml_pass_end" [@@noalloc]
external report : int -> figures -> string = "passtrace_ml_report"
external forget_passes : unit -> unit = "passtrace_ml_reset" [@@noalloc]

let () = set_up_passes ()

(* Not quick_stat's count of words, which OCaml 5 advances only at collections. *)
let figures () : figures =
  let stat = Gc.quick_stat () in
  { allocated = Gc.allocated_bytes ();
    heap = float stat.heap_words *. float word_bytes;
    top_heap = float stat.top_heap_words *. float word_bytes }

let record ?(accumulate : bool option) (name : string) (f : 'a -> 'b) (x : 'a) : 'b =
  pass_begin name (Option.value accumulate ~default:false) (figures ());
  match f x with
  | result ->
      pass_end (figures ());
      result
  | exception error ->
      let backtrace = Printexc.get_raw_backtrace () in
      pass_end (figures ());
      Printexc.raise_with_backtrace error backtrace

let record_call ?(accumulate : bool option) (name : string) (f : unit -> 'a) : 'a =
  record ?accumulate name f ()

type column = [ `Time | `Alloc | `Top_heap | `Abs_top_heap ]

let all_columns : column list = [ `Time; `Alloc; `Top_heap; `Abs_top_heap ]

(* PASSTRACE_COLUMN_ in passtrace.h. *)
let column_bit : column -> int = function
  | `Time -> 1
  | `Alloc -> 2
  | `Top_heap -> 4
  | `Abs_top_heap -> 8

let print (formatter : Format.formatter) (columns : column list) : unit =
  let bits = List.fold_left (fun bits column -> bits lor column_bit column) 0 columns in
  Format.fprintf formatter "%s@?" (report bits (figures ()))

let reset () : unit = forget_passes ()

external arg_int : string -> int -> unit = "passtrace_ml_arg_int" [@@noalloc]
external arg_real : string -> float -> unit = "passtrace_ml_arg_real" [@@noalloc]
external arg_text : string -> string -> unit = "passtrace_ml_arg_text" [@@noalloc]
external async_begin : string -> int -> unit = "passtrace_ml_async_begin" [@@noalloc]
external async_end : int -> unit = "passtrace_ml_async_end" [@@noalloc]
external link : int -> unit = "passtrace_ml_link" [@@noalloc]
external fiber_switch : int -> unit = "passtrace_ml_fiber_switch" [@@noalloc]
