# Sorts the same numbers in two ways. The lists stay alive, so the collector has much to copy.
import prelude

let random_numbers count =
  let rec generate n seed list =
    if n = 0 then list else generate (n - 1) (seed * 48271 % 2147483647) (seed % 1000000 :: list)
  in
  generate count 1 []

let rec split list left right =
  match list with
  | [] -> (left, right)
  | x :: rest -> split rest (x :: right) left

let rec merge before left right merged =
  match left with
  | [] -> reverse_onto merged right
  | x :: left_rest ->
    match right with
    | [] -> reverse_onto merged left
    | y :: right_rest ->
      if before y x then merge before left right_rest (y :: merged)
      else merge before left_rest right (x :: merged)

let rec merge_sort_by before list =
  let (left, right) = split list [] [] in
  match right with
  | [] -> left
  | _ :: _ -> merge before (merge_sort_by before left) (merge_sort_by before right) []

let rec quicksort_by before list =
  match list with
  | [] -> []
  | pivot :: rest ->
    let low = filter (flip before pivot) rest in
    let high = filter (compose not (flip before pivot)) rest in
    append (quicksort_by before low) (pivot :: quicksort_by before high)

let less x y = x < y

# Depends on the order of all the numbers.
let checksum = fold (fun hash n -> (hash * 31 + n) % 1000000007) 0

let unsorted = random_numbers 20000
let merge_sort = show "merge sort checksum" (checksum (merge_sort_by less unsorted))
let quicksort = show "quicksort checksum" (checksum (quicksort_by less unsorted))
