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
    print (NR > 1 ? "},\n{" : "{") quoted(name) ", " quoted(substr($0, length("-- ") + 1)) ","
    next
}

{
    print quoted($0) " \"\\n\""
}

END {
    print "},\n{0}};"
}
