# Writes named_queries[] as C, from the .sql files that it is given.

function quoted(text) {
    gsub(/[\\"]/, "\\\\&", text)
    return "\"" text "\""
}

BEGIN {
    print "#include \"analyzer/sql/named.h\"\n\nconst struct named_query named_queries[] = {"
}

FNR == 1 {
    name = FILENAME
    gsub(/^.*\/|\.sql$/, "", name)
    print (NR > 1 ? need "},\n{" : "{") quoted(name) ", " quoted(substr($0, length("-- ") + 1)) ","
    need = ", 0, 0"
    next
}

/^-- Needs [a-z_]+: / {
    need = ", " quoted(substr($3, 1, length($3) - 1)) ", " quoted(substr($0, index($0, ": ") + 2))
}

{
    print quoted($0) " \"\\n\""
}

END {
    print need "},\n{0}};"
}
