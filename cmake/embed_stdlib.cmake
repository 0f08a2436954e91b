# Writes the files of FOLDER to OUTPUT, as the table that src/dml/library.h declares.
file(GLOB scripts RELATIVE ${FOLDER} ${FOLDER}/*.dml)
set(rows "")
foreach(script IN LISTS scripts)
  file(READ ${FOLDER}/${script} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${bytes}")
  string(APPEND rows "    {\"stdlib/${script}\", \"${text}\"},\n")
endforeach()
file(WRITE ${OUTPUT}
     "#include \"dml/library.h\"\n\nconst dml_embedded_file dml_stdlib[] = {\n${rows}    {0},\n};\n")
