# Functions that the other programs share.

let id x = x
let compose f g x = f (g x)
let flip f x y = f y x
let add x y = x + y
let abs n = if n < 0 then -n else n

let rec fold f total list =
  match list with
  | [] -> total
  | x :: rest -> fold f (f total x) rest

let cons_onto list x = x :: list
let reverse_onto list tail = fold cons_onto tail list
let reverse list = reverse_onto list []
let append front back = reverse_onto (reverse front) back
let length list = fold (fun n _ -> n + 1) 0 list
let sum = fold add 0
let map f list = reverse (fold (fun done x -> f x :: done) [] list)
let filter keep list = reverse (fold (fun kept x -> if keep x then x :: kept else kept) [] list)
let each f list = fold (fun () x -> f x) () list

let rec all holds list =
  match list with
  | [] -> true
  | x :: rest -> holds x && all holds rest

let rec take n list =
  match list with
  | [] -> []
  | x :: rest -> if n = 0 then [] else x :: take (n - 1) rest

# The integers from low to high, both included.
let range low high =
  let rec down n list = if n < low then list else down (n - 1) (n :: list) in
  down high []

let show_list label numbers =
  print_string label;
  print_string ":";
  each (fun n -> print_string " "; print_int n) numbers;
  print_string "\n"

let show label n = show_list label [n]
