# Writes the files that match PATTERN to OUTPUT, as a table of names and texts. DECLARATION is the
# table's type and name, as HEADER has them. A file's name is its path from BASE.
file(GLOB files RELATIVE ${BASE} ${PATTERN})
set(rows "")
foreach(name IN LISTS files)
  file(READ ${BASE}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${bytes}")
  string(APPEND rows "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"${HEADER}\"\n\nconst ${DECLARATION}[] = {\n${rows}    {0},\n};\n")
