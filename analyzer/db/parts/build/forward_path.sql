-- `text` with forward slashes.
replace(text, '\', '/')
