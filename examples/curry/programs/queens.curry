# Counts the ways to place n queens on an n by n board so that none attacks another.
import prelude

let rec is_safe column distance placed =
  match placed with
  | [] -> true
  | other :: rest ->
    other <> column && abs (other - column) <> distance && is_safe column (distance + 1) rest

let count_queens n =
  let columns = range 1 n in
  let rec solutions row placed =
    if row = n then 1
    else
      let free = filter (fun column -> is_safe column 1 placed) columns in
      sum (map (fun column -> solutions (row + 1) (column :: placed)) free)
  in
  solutions 0 []

let queens = show_list "queens on boards of 1 to 9" (map count_queens (range 1 9))
