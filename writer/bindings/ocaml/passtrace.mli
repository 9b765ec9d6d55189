(** Record which pass, and which function, spent the time and the memory.

    Put [let () = Passtrace.start ()] at the top of the program, compile with [-g], and run it
    under [passtrace record]. Every function here may be called from any thread or domain. *)

val start : ?file:string -> unit -> unit
(** Joins the recording of [passtrace record]. Outside one, it records to [file] ([%p] is the
    pid), or else to [$PASSTRACE_FILE]. With neither, it does nothing and slows nothing down.

    While recording, it samples allocations with [Gc.Memprof], in this domain and in all that are
    spawned from it later. That needs OCaml 4.11 to 4.14, or 5.3 or later.

    It never raises: what it cannot do, it says on standard error. Only the first call counts. *)

(** {1 Passes}

    These have the types of the compiler's own [Profile], and work without {!start} too. *)

val record_call : ?accumulate:bool -> string -> (unit -> 'a) -> 'a
(** [record_call name f] runs [f ()] as a pass, inside the pass that is open on this thread. An
    exception ends the pass, and keeps its backtrace. With [~accumulate:true] the pass shares a
    printed row with its latest sibling of that name.

    A pass belongs to its thread, so an effect that suspends [f] needs {!fiber_switch}. *)

val record : ?accumulate:bool -> string -> ('a -> 'b) -> 'a -> 'b
(** [record name f x] runs [f x] as a pass. *)

type column =
  [ `Time  (** CPU time of the process and of its finished children *)
  | `Alloc  (** bytes that the pass's domain allocated, headers included *)
  | `Top_heap  (** growth of the major heap's high-water mark *)
  | `Abs_top_heap  (** that mark itself *) ]

val all_columns : column list

val print : Format.formatter -> column list -> unit
(** Prints the passes that have ended, as [ocamlopt -dprofile] does, and flushes the formatter.
    Columns come in the order of {!all_columns}. *)

val reset : unit -> unit
(** Forgets the passes that {!print} would show. The trace keeps them. *)

(** {1 Arguments, requests and fibers} *)

val arg_int : string -> int -> unit
(** [arg_int key value] gives the innermost open pass an argument. A key's last value holds. *)

val arg_real : string -> float -> unit

val arg_text : string -> string -> unit
(** The value ends at its first zero byte. *)

val async_begin : string -> int -> unit
(** [async_begin name id] begins a request, which any thread or domain may end. No other open
    request may have that [id]. *)

val async_end : int -> unit

val link : int -> unit
(** Says that the innermost pass works for the request, as do its begin and its end. *)

val fiber_switch : int -> unit
(** For a scheduler: passes nest per fiber from here on, and 0 is the thread itself. A pass's alloc
    still counts all that its domain allocated meanwhile. *)
