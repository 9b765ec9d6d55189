# Writes .sql files as a C array: awk -v type=STRUCT -v array=NAME -v header=FILE -f THIS FILE...
#
# A file is one element, with the file's name, and its first line, a comment, as the description.
# In tables.sql each table is one. `$word` stands for the file word.sql under a folder `parts`;
# those come first among the files, and are elements only of `schema_parts`.
# The struct's header says what else is read from the text.

function fail(message) {
    print FILENAME ":" FNR ": " message >"/dev/stderr"
    failed = 1
    exit 1
}

function quoted(text) {
    gsub(/[\\"]/, "\\\\&", text)
    gsub(/\n/, "\\n\"\n\"", text)
    return "\"" text "\""
}

function expanded(text,    before, word, after, part) {
    if (!match(text, /\$[a-z_]+/))
        return text
    before = substr(text, 1, RSTART - 1)
    word = substr(text, RSTART + 1, RLENGTH - 1)
    after = substr(text, RSTART + RLENGTH)
    if (!(word in parts))
        fail("there is no part " word ".sql")
    part = expanded(parts[word])
    if (match(before, /^ +/))
        gsub(/\n/, "\n" substr(before, 1, RLENGTH), part)
    # The comma after a list of columns goes before the last one's meaning.
    if (after == "," && match(part, / -- [^\n]*$/))
        return before substr(part, 1, RSTART - 1) "," substr(part, RSTART)
    return before part expanded(after)
}

function field(name, value) {
    return "." name " = " quoted(value) ",\n"
}

function pair(name, value) {
    return "{" quoted(name) ", " quoted(value) "},\n"
}

function pairs(name, list) {
    return "." name " = (const struct sql_pair[]){\n" list "{0}},\n"
}

function view_fields(    lines, count, i, at, code, list) {
    count = split(text, lines, "\n")
    for (i = 2; i <= count; i++) {
        at = index(lines[i], " -- ")
        code = substr(lines[i], 1, at - 1)
        sub(/,$/, "", code)
        if (at && match(code, /[a-z_0-9]+$/))
            list = list pair(substr(code, RSTART), substr(lines[i], at + length(" -- ")))
    }
    return field("meaning", description) pairs("columns", list) field("text", text)
}

function table_fields(    rest, words, list) {
    for (rest = text; match(rest, /[a-z_0-9]+ (INT|TEXT|REAL|BLOB)/); ) {
        split(substr(rest, RSTART, RLENGTH), words, " ")
        list = list pair(words[1], words[2])
        rest = substr(rest, RSTART + RLENGTH)
    }
    return pairs("columns", list) pairs("indexes", indexes) \
        field("definition", substr(text, index(text, "(")))
}

function end_element() {
    if (name == "")
        return
    printf "{%s", field("name", name)
    if (type == "named_query")
        printf "%s", field("description", description) field("text", text) need
    else
        printf "%s", type == "schema_view" ? view_fields() : table_fields()
    print "},"
    name = text = need = indexes = ""
}

BEGIN {
    print "#include \"" header "\"\n\nconst struct " type " " array "[] = {"
}

FNR == 1 {
    end_element()
    stem = FILENAME
    gsub(/^.*\/|\.sql$/, "", stem)
    if (FILENAME !~ /\/parts\// && type != "schema_table") {
        name = stem
        description = substr($0, length("-- ") + 1)
        text = type == "named_query" ? "" : $0 "\n"
        next
    }
}

/^-- Needs [a-z_]+: / {
    need = field("needed_view", substr($3, 1, length($3) - 1)) \
        field("warning", substr($0, index($0, ": ") + 2))
}

# Users read a named query's comments. The others would be parsed at every open.
type != "named_query" && /^ *(--|$)/ {
    next
}

FILENAME ~ /\/parts\// {
    before_line = stem in parts ? parts[stem] "\n" : ""
    parts[stem] = before_line $0
    next
}

/^CREATE TABLE / {
    end_element()
    name = substr($3, 1, index($3, "(") - 1)
}

/^CREATE INDEX / {
    if (index($5, name "(") != 1)
        fail("an index must follow its table")
    indexes = indexes pair($3, substr($0, index($0, "(")))
    next
}

{
    text = text expanded($0) "\n"
}

END {
    if (failed)
        exit 1
    end_element()
    if (type == "schema_part")
        for (stem in parts)
            printf "%s", pair(stem, expanded(parts[stem]))
    print "{0}};"
}
